"""Text that has two readings as numbers or dates, and so was left out."""

from collections.abc import Iterator

from skhomog._cautions import ReportWarning
from skhomog._pitfalls._messages import join_details
from skhomog._tables import Kind, Table

_REMEDIES = {
    "dates_as_text": "pandas.to_datetime(column, format=...)",
    "numbers_as_text": "read_csv's thousands and decimal",
}


def unread_text_cautions(table: Table) -> Iterator[ReportWarning]:
    """Name the columns that were not compared, and the cause."""
    for code, remedy in _REMEDIES.items():
        details = {
            table.names[position]: f"looks like {doubt}"
            for position, doubt in table.doubts.items()
            if doubt.startswith(Kind.NUMBER) == code.startswith(Kind.NUMBER)
        }
        advice = f"Such text was not compared. Convert it in both samples, as with {remedy}."
        yield from join_details(code, details, advice)
