"""Join what was noticed in several columns into one caution."""

from collections.abc import Iterator
from typing import Any

from skhomog._cautions import ReportWarning
from skhomog._wording import list_names

_MAX_DETAILED = 3
_MAX_QUOTED = 40  # characters


def join_details(code: str, details: dict[Any, str], remedy: str) -> Iterator[ReportWarning]:
    """Yield one caution, if any column has a detail: the rest of a sentence about it."""
    if not details:
        return
    names = list(details)
    sentences = [f"Column {list_names([name])} {details[name]}." for name in names[:_MAX_DETAILED]]
    if rest := names[_MAX_DETAILED:]:
        sentences.append(f"Likewise {list_names(rest)}.")
    yield ReportWarning(code, tuple(names), " ".join([*sentences, remedy]))


def quote(text: str) -> str:
    """Quote a value so that its spaces and invisible characters show."""
    return repr(text if len(text) <= _MAX_QUOTED else f"{text[:_MAX_QUOTED]}...")
