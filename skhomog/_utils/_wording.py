"""Write names and counts briefly, for messages and reports."""

from collections.abc import Sequence
from typing import Any


def shorten(name: Any, width: int = 28) -> str:
    """Put a name on one line. The middle of a long one goes, as names often differ at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if len(text) <= width:
        return text
    return f"{text[: width - 3 - width // 3]}...{text[-(width // 3) :]}"


def shorten_apart(names: Sequence[str], width: int) -> list[str]:
    """Shorten names, allowing up to four times the width where that keeps them distinct."""
    for wider in range(width, 4 * width + 1, width // 2):
        if len(set(shortened := [shorten(name, wider) for name in names])) == len(set(names)):
            break
    return shortened


def list_names(names: Sequence[Any], most: int = 3) -> str:
    """Quote the first few names and count the rest."""
    parts = [repr(shorten(name) if isinstance(name, str) else name) for name in names[:most]]
    if len(names) > most:
        parts.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def write_column_name(name: Any) -> str:
    """Write a column's name so that a position is not taken for a value."""
    return shorten(name) if isinstance(name, str) else f"column {name}"


def list_column_names(names: Sequence[Any]) -> str:
    """List some columns, likewise."""
    return "column " * (not isinstance(names[0], str)) + list_names(names)


def count_of(number: int, noun: str) -> str:
    """Write a count with its noun."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def write_shares(in_a: float, in_b: float) -> str:
    """Write a change of share, with digits enough to show it and to tell it from none or all."""
    shares = [0.0, 1.0, round(in_a, 12), round(in_b, 12)]  # A sum of weights can just miss 1.
    # Stop once the change spans three units of the last digit, so that rounding hardly distorts it.
    for digits in range(5):
        texts = [f"{share:.{digits}%}" for share in shares]
        is_shown = in_a == in_b or abs(in_a - in_b) * 10**digits >= 0.03
        if is_shown and len(set(texts)) == len(set(shares)):
            break
    return f"{texts[2]} -> {texts[3]}"


def write_validity(is_exact: bool | None, assumes: str) -> str:
    """Say how far a p-value can be trusted, if that was recorded."""
    word = "exact" if is_exact else "approximate"
    return "" if is_exact is None else f"The p-value is {word}, and assumes {assumes}."
