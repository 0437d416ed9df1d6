"""The sentences that open a report: whether, by how much, and whether that is close enough."""

import math
from typing import Any

from skhomog._explain import Gaps, Verdict
from skhomog._utils import count_of, list_column_names, list_names, write_validity
from skhomog.homogeneity import write_caveat
from skhomog.report._summary import Summary

_MAX_GROWTH = 1000  # Past it, the guess is that no sample will do.
_N_LEADS = 2  # columns to start with, whose names leave room on their line
_HARMLESS_CODES = {"empty_column", "unequal_group_sizes"}  # They explain no difference.
_WIDE_INTERVAL = 0.1  # One that starts at 0 and is wider says nothing of the gap being small.
# By AUC. They are about Cohen's d of 0.35, 0.75 and 1.8.
_SIZES = ((0.6, "small"), (0.7, "moderate"), (0.9, "large"), (2, "very large"))


def write_opening(summary: Summary) -> list[str]:
    """Return the answer, what to do next, and then the sentences on the difference's size."""
    if not summary.gaps:
        return [summary.verdict(), _write_next_step(summary), _write_auc(summary)]
    is_drawn = bool(summary.n_drawn)
    gap = _write_gap(summary.gaps, summary.reject, summary.unit, is_drawn)
    if summary.unit == "subject" and not summary.reject and summary.gaps.limits()[0].any():
        gap += " The gap counts every row, and the test only those that it can match."
    if summary.sign_off and summary.n_units:
        return [*_write_sign_off(summary), summary.verdict(), gap, _write_auc(summary)]
    return [summary.verdict(), _write_next_step(summary), gap, _write_auc(summary)]


def _write_next_step(summary: Summary) -> str:
    codes = {each.code for each in summary.warnings}
    takes_tolerance = bool(summary.gaps) and summary.takes_tolerance
    if not summary.reject:
        return write_caveat(codes, "pass a tolerance" * takes_tolerance)
    if codes - _HARMLESS_CODES:
        return "Read the warnings first, since they may explain the difference."
    leads = [x.column for x in summary.drivers or summary.differing]
    leads = leads or [name for each in summary.joint[:1] for name in each.columns]
    if not leads:
        return "Look first at the rows with the highest and lowest scores, in report.scores."
    remedy = " To judge if it matters, pass a tolerance." * takes_tolerance
    return f"Look first at {list_column_names(leads[:_N_LEADS])}.{remedy}"


def write_setting(summary: Summary) -> str:
    """State what was compared, and how."""
    sizes = [count_of(n, "row") for n in summary.n_rows]
    if summary.n_subjects:
        sizes = [f"{x} of {n:,} subjects" for x, n in zip(sizes, summary.n_subjects, strict=True)]
    columns = f"; {count_of(len(summary.columns), 'column')}" if summary.columns else ""
    method = write_method(summary.test_name, summary.alpha, summary.given, summary.detail)
    validity, (a, b) = write_validity(summary.is_exact, summary.assumes), summary.names
    if summary.n_drawn:
        validity += (
            " The test and the columns' tests counted every row. The AUC, the gap and the "
            f"other figures come from a random {summary.n_drawn[0]:,} rows of {a} and "
            f"{summary.n_drawn[1]:,} of {b}, unless they say otherwise. So does what is "
            "called new, or past a sample's end."
        )
    return f"{a}: {sizes[0]}; {b}: {sizes[1]}{columns}. {method} {validity}".strip()


def write_method(test_name: str, alpha: float, given: tuple[Any, ...], detail: str) -> str:
    """Say which test ran, and how it used the rows."""
    clauses = [
        f"{test_name} at level {alpha:g}",
        f"given {list_names(given)}" if given else "",
        detail,
    ]
    return ", ".join(filter(None, clauses)) + "."


def _write_auc(summary: Summary) -> str:
    """State the AUC and what it means."""
    auc, (low, high) = summary.held_out.auc, summary.held_out.auc_interval()
    if not summary.has_auc:
        return f"The {summary.unit}s are too few for a model to measure any difference."
    if summary.reject and auc < 0.5 < high and summary.n_units:
        return (
            f"The difference is too small, or the {summary.unit}s too few, for a model to learn "
            "it from half of them."
        )
    digits = 2 if high - low > 0.04 else 3
    text = f"Held-out AUC {auc:.{digits}f} (95% interval {low:.{digits}f} to {high:.{digits}f})"
    unit, pairs, (a, b) = summary.unit, _name_pairs(summary), summary.names
    meaning = (
        f"A model tells {b} from {a} in {round(auc, digits):.{digits - 2}%} of {pairs}, "
        "where guessing gives 50%."
    )
    if summary.reject and low > 0.5 and summary.is_paired:
        return f"{text}. {meaning} That shows how consistent the change is, and not how large."
    if summary.reject and low > 0.5:
        words = dict.fromkeys(_size_word(end) for end in (low, high))
        return f"{text}: a {' to '.join(words)} difference. {meaning}"
    if summary.reject and high > 0.9:
        return f"{text}: the {unit}s are too few to measure the difference's size. {meaning}"
    if summary.reject:
        return (
            f"{text}: the difference is too small, or the {unit}s too few, for a model to "
            f"measure its size. {meaning}"
        )
    if low > 0.5:
        return f"{text}. {meaning} That hints at a difference which the test did not confirm."
    return f"{text}. {meaning}"


def _name_pairs(summary: Summary) -> str:
    """Name the pairs that the AUC counts."""
    if summary.given:
        return "pairs of unseen rows that are alike in the given columns"
    if summary.effective_size:
        return "pairs of unseen rows, drawn by weight"
    if summary.is_paired:
        return f"comparisons of unseen {summary.unit}s, each with itself where it can be"
    return f"pairs of unseen {summary.unit}s"


def _size_word(auc: float) -> str:
    return next(word for limit, word in _SIZES if auc < limit)


def _write_gap(gaps: Gaps, reject: bool, unit: str, is_drawn: bool) -> str:
    """State the table's gap and the rows that reach it, and the clearest rows of one column."""
    low, high = gaps.limits().max(axis=1)
    is_wide = high - low > _WIDE_INTERVAL
    largest, digits = gaps.largest, 0 if is_wide else 1 if high > 0.01 else 2
    # Outwards, so that the printed ends agree with the verdict.
    scale = 10 ** (digits + 2)
    ends = math.floor(low * scale) / scale, min(math.ceil(high * scale) / scale, 1)
    interval = " to ".join(f"{end:.{digits}%}" for end in ends)
    text = f"Gap {largest.size:.{digits}%} ({_percent(1 - gaps.alpha)} interval {interval})"
    if not largest.size:
        return f"{text}: no condition on the rows tells the samples apart."
    if not ends[0] and reject and is_drawn:  # Their leading rule would then be noise.
        return f"{text}: too small to measure on the drawn rows."
    if not ends[0]:
        cause = f"the {unit}s are too few to measure it" if is_wide else "too small to measure"
        cause = cause if reject else "chance may explain it"
        return f"{text}: {cause}. The share that moved most is of rows where {largest.rule}."
    text += f": at least {ends[0]:.{digits}%} of the rows would have to change for the "
    text += f"samples to match. The share that moved most is of rows where {largest.rule}."
    by_column = max(gaps.parts[:-1], key=lambda part: part.size, default=None)
    if largest.column is None and by_column and by_column.lower(gaps.alpha / 2 / len(gaps.parts)):
        text += f" In one column, it is of rows where {by_column.clearest}."
    return text


def _write_sign_off(summary: Summary) -> list[str]:
    """Give the verdict in a sentence, and then what to do about it."""
    verdict, gaps, n_units = summary.sign_off, summary.gaps, summary.n_units
    assert verdict is not None
    assert gaps is not None
    assert n_units is not None
    named = "each column's tolerance"
    if not isinstance(verdict.tolerance, dict):
        named = f"the tolerance of {_percent(verdict.tolerance)}"
    if verdict.word == "within":
        return [f"Within {named}.", _write_scope(gaps, summary)]
    if verdict.obstacle:
        return [f"Undecided at {named}.", verdict.obstacle]
    names = [part.column for part in verdict.exceeding if part.column is not None]
    where = "how the columns go together"
    if names:
        where = list_column_names(names)
    if verdict.word == "beyond":
        worst = next((x for x in verdict.exceeding if x.column is not None), verdict.exceeding[0])
        limit = f"That move exceeds {_percent(verdict.allowed(worst))} by more than chance."
        advice = f"Do not sign off before you check the rows where {worst.clearest}. {limit}"
        return [f"Beyond {named}, in {where}.", advice]
    remedy = _write_remedy(verdict, gaps, n_units, summary.unit, summary.names)
    if summary.n_drawn:
        remedy += f" The gap reads {max(n_units):,} rows of a lazy table: more must be in memory."
    return [f"Undecided at {named}.", f"{remedy} The doubt is in {where}."]


def write_approval(is_plain: bool) -> str:
    """Say what to do after a comparison that passed."""
    return "You can sign off." if is_plain else "Read what follows before you sign off."


def _write_scope(gaps: Gaps, summary: Summary) -> str:
    """Say whether to sign off, and what "within" does not cover."""
    what = "each column, and how they go together" if gaps.parts[1:] else "the rows"
    texts = []
    if unread := [x.column for x in gaps.parts if x.is_unread and x.changed is None]:
        texts.append(f"Text that never repeats, in {list_names(unread)}, was not compared.")
    if narrowed := [
        x.column for x in gaps.parts if x.is_narrowed and not (x.is_unread or x.chi_square)
    ]:
        texts.append(f"Not every set of the many categories of {list_names(narrowed)} was tried.")
    texts += ["Strata that only one sample has are left out."] * bool(summary.given)
    advice = write_approval(is_plain=not (texts or summary.warnings))
    return " ".join([advice, f"This covers {what} as far as a model could learn that.", *texts])


def _write_remedy(
    verdict: Verdict, gaps: Gaps, n_units: tuple[int, ...], unit: str, names: tuple[str, str]
) -> str:
    assert verdict.growth is not None
    for part in verdict.exceeding:
        if part.is_unread and part.changed and part.changed[0] >= verdict.allowed(part):
            return (
                f"Text that never repeats, in {list_names([part.column])}, changed in "
                f"{part.changed[0]:.0%} of the rows. List it in exclude if that is meant."
            )
    if unit == "block":
        return "The series has too few independent blocks to settle it."
    if verdict.growth > _MAX_GROWTH and gaps.limits()[0].any():
        return "The gap is so near the tolerance that more rows would hardly settle it."
    a, b = (f"{float(f'{n:.2g}'):,.0f}" for n in verdict.needed(n_units))
    sizes = f"{a} {unit}s a side" if a == b else f"{a} {unit}s of {names[0]} and {b} of {names[1]}"
    return f"About {sizes} would settle it, or more if the gap is near the tolerance."


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"
