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
    """Shorten names no further than keeps them distinct, within four times the width."""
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


def count_of(number: int, noun: str) -> str:
    """Write a count with its noun."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
