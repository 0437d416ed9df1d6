"""Read a file into a frame. DuckDB finds its layout, and ``_data`` later tells the types."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

_PARQUET, _JSON = (".parquet", ".pq"), (".jsonl", ".ndjson", ".json")
_REFUSED = (".xlsx", ".xls", ".ods", ".zip", ".pickle", ".pkl", ".feather", ".arrow")
# Reading a local file must never fetch code.
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
# Without an empty comment, a row that starts with #DIV/0! would be dropped. The quote is fixed, or
# it would be guessed from the first lines, which may have none.
_CSV_ARGUMENTS = """?, encoding = ?, header = true, all_varchar = true, comment = '', quote = '"',
    escape = '"', hive_partitioning = false"""
_MAX_TITLE_LINES = 5  # More are likely to be rows.
_READ_JSON = "FROM read_json(?, sample_size = -1, hive_partitioning = false)"
_UNEVEN = (
    "Check that each line has as many cells as the header and ends the same way, and that all "
    "quotes are closed."
)
_UNNAMED = re.compile(r"column\d+")  # DuckDB's name for a column whose heading is empty


def read_file(path: Path, encoding: str, skip: int | None) -> pl.DataFrame:
    """Return a file's table. The cells of CSV and TSV stay text, without spaces around them."""
    with path.open("rb") as file:  # The system has its own words for a missing file, or a folder.
        if not file.read(1):
            return pl.DataFrame()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _REFUSED:
        raise ValueError(f"A {suffix} file is not read. Save it as CSV or Parquet.")
    try:
        if suffix in _PARQUET:
            return pl.read_parquet(path.resolve(), glob=False, hive_partitioning=False)
        with duckdb.connect(config=_OFFLINE) as engine:
            engine.execute("SET enable_progress_bar = false")
            name = glob.escape(str(path.resolve()))
            if suffix in _JSON:
                return pl.DataFrame(engine.sql(_READ_JSON, params=[name]))
            return _tidy(_read_csv(engine, name, encoding, skip))
    except (duckdb.Error, pl.exceptions.PolarsError) as error:
        raise ValueError(_explain(str(error), encoding)) from error


def match_name(name: str, names: Iterable[Any]) -> Any:
    """Return the one of some names that differs from this by case or spaces alone, or else it."""
    matches = [each for each in names if _plain(each) == _plain(name)]
    return matches[0] if len(matches) == 1 else name


def match_header(table: pl.DataFrame, names: list[Any]) -> pl.DataFrame:
    """Give columns the names that they have elsewhere, if only case or spaces differ."""
    for own in table.columns:
        if (name := match_name(own, names)) not in table.columns:
            table = table.rename({own: name})
    return table


def _read_csv(engine: Any, name: str, encoding: str, skip: int | None) -> pl.DataFrame:
    arguments = _CSV_ARGUMENTS + ", skip = ?" * (skip is not None)
    params = [name, encoding, *([] if skip is None else [skip])]
    n_skipped = engine.execute(f"SELECT SkipRows FROM sniff_csv({arguments})", params).fetchall()[
        0
    ][0]
    # DuckDB would take all that comes before a line with more cells for a title.
    if skip is None and n_skipped > _MAX_TITLE_LINES:
        raise ValueError(
            f"Line {n_skipped + 1:,} has more cells than those above it. Mend it or, if it is the "
            f"header, pass --skip {n_skipped}."
        )
    return pl.DataFrame(engine.sql(f"FROM read_csv({arguments})", params=params))


def _explain(error: str, encoding: str) -> str:
    """Shorten a reader's error, which quotes the data and lists options that we do not offer."""
    if re.search("Invalid unicode|not .* encoded|BOM", error):
        return f"It is not {encoding} text. Pass --encoding, or save it as UTF-8."
    if line := re.search(r"CSV Error on Line: (\d+)", error):
        return f"Line {line[1]} cannot be read. {_UNEVEN}"
    if "sniffing" in error:
        return f"No one separator fits all its lines. {_UNEVEN}"
    return f"It cannot be read: {error.splitlines()[0]}"


def _plain(name: Any) -> str:
    return "".join(str(name).split()).casefold()


def _tidy(table: pl.DataFrame) -> pl.DataFrame:
    """Strip the cells, and drop the empty rows and nameless empty columns of a spreadsheet."""
    if table.width == 1 and re.search(r"[,;\t]", table.columns[0]):
        raise ValueError(f"No one separator fits all its lines. {_UNEVEN}")
    table = table.with_columns(pl.all().str.strip_chars().replace("", None))
    is_unnamed = {x.name: bool(_UNNAMED.fullmatch(x.name)) for x in table}
    table = pl.DataFrame([x for x in table if not (is_unnamed[x.name] and x.is_null().all())])
    if table.width > 1 and all(is_unnamed[name] for name in table.columns[1:]):
        raise ValueError(
            "Its first line names at most one column, so it may be a title. Remove the lines above "
            "the header, or count them with --skip."
        )
    return table.filter(pl.any_horizontal(pl.all().is_not_null())) if table.width > 1 else table
