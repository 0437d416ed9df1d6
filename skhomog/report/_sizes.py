"""The sentences on how much changed, and on whether that is close enough."""

import math

from skhomog._explain import Gaps, Verdict
from skhomog._wording import list_names

_MAX_GROWTH = 1000  # Past it, the guess is that no sample will do.


def write_gap(gaps: Gaps) -> str:
    """State the table's gap and the rule that reaches it, and the best rule of one column."""
    low, high = gaps.limits().max(axis=1)
    largest, digits = gaps.largest, 0 if high - low > 0.1 else 1 if high > 0.01 else 2
    # Outwards, so that the printed ends agree with the verdict.
    scale = 10 ** (digits + 2)
    ends = math.floor(low * scale) / scale, min(math.ceil(high * scale) / scale, 1)
    interval = " to ".join(f"{end:.{digits}%}" for end in ends)
    text = f"Gap {largest.size:.{digits}%} ({_percent(1 - gaps.alpha)} interval {interval})"
    if not largest.size:
        return f"{text}: no rule tells the samples' rows apart."
    if not ends[0]:
        return f"{text}: chance may explain it. The rule that differs most: {largest.rule}."
    text += (
        f": at least {ends[0]:.{digits}%} of the rows would have to change. The rule that differs "
    )
    text += f"most: {largest.rule}."
    by_column = max(gaps.parts[:-1], key=lambda part: part.size, default=None)
    if largest.column is None and by_column and by_column.lower(gaps.alpha / 2 / len(gaps.parts)):
        text += f" In one column: {by_column.clearest}."
    return text


def write_sign_off(verdict: Verdict, gaps: Gaps, n_units: tuple[int, ...], unit: str) -> list[str]:
    """Give the verdict in a sentence, and then what it rests on."""
    tolerance = verdict.tolerance
    named = "each column's tolerance"
    if not isinstance(tolerance, dict):
        named = f"the tolerance of {_percent(tolerance)}"
    if verdict.word == "within":
        rules = "one column and on a learned score" if gaps.parts[1:] else "the model's score alone"
        return [f"Within {named}.", f"That holds for rules on {rules}. No test can vouch for all."]
    names = [part.column for part in verdict.culprits if part.column is not None]
    where = list_names(names) if names else "how the columns go together"
    where = where if len(gaps.parts) > 1 else "the model's score"
    if verdict.word == "beyond":
        worst = next((x for x in verdict.culprits if x.column is not None), verdict.culprits[0])
        limit = f"That passes {_percent(verdict.allowed(worst))} by more than chance."
        return [f"Beyond {named}, in {where}.", f"Rows where {worst.clearest}. {limit}"]
    assert verdict.growth is not None
    remedy = "It is so near the tolerance that more rows would hardly settle it."
    if verdict.growth <= _MAX_GROWTH or not gaps.limits()[0].any():
        needed = [f"{float(f'{n * verdict.growth:.2g}'):,.0f}" for n in n_units]
        sizes = f"{needed[0]} {unit}s of a and {needed[1]} of b"
        sizes = f"{needed[0]} {unit}s a side" if needed[0] == needed[1] else sizes
        remedy = f"About {sizes} would settle it, or more if the gap is near the tolerance."
    return [f"Undecided at {named}.", f"The gap may be over it or under it, in {where}. {remedy}"]


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"
