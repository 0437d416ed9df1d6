"""Read a file into a frame. The cells of a text file stay text, for ``_data`` to type."""

import gzip
import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TextIO

import duckdb
import polars as pl

PARQUET, JSON_LINES = (".parquet", ".pq"), (".jsonl", ".ndjson", ".json")
_REFUSED = (".xlsx", ".xls", ".ods", ".zip", ".pickle", ".pkl", ".feather", ".arrow")
# Reading a local file must never fetch code.
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}
# Without an empty comment, a row that starts with #DIV/0! would be dropped. The quote is given, or
# it would be guessed from the first lines, which may have none.
_CSV_ARGUMENTS = """$path, header = true, all_varchar = true, comment = '', quote = $quote,
    escape = $quote, hive_partitioning = false"""
_MAX_TITLE_LINES = 3  # a title, a subtitle and an empty line. More are likely to be rows.
_UNEVEN = (
    "Check that each line has as many cells as the header, and that all quotes are closed. If "
    "quotes are plain text, pass --no-quotes."
)
_UNNAMED = re.compile(r"column\d+")  # DuckDB's name for a column whose heading is empty
_INDEX = r"^__index_level_\d+__$"  # as pandas stores an index without a name


class Layout(NamedTuple):
    """What the user said of a text file."""

    encoding: str
    skip: int | None
    has_quotes: bool


def find_format(path: Path) -> str:
    """Return the extension that tells a file's format."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_file(path: Path, layout: Layout) -> pl.DataFrame:
    """Return a file's table, without any index that pandas stored beside it."""
    if (suffix := find_format(path)) in _REFUSED:
        raise ValueError(f"A {suffix} file is not read. Save it as CSV or Parquet.")
    try:
        if suffix in PARQUET:
            with path.open("rb") as stored:
                return pl.read_parquet(stored).select(pl.exclude(_INDEX))
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding=layout.encoding) as file:
            return _read_json_lines(file) if suffix in JSON_LINES else _read_csv(file, layout)
    except UnicodeError as error:
        raise ValueError(
            f"It is not {layout.encoding.removesuffix('-sig')} text. Pass --encoding, as cp1252 or "
            "utf-16, or save it as UTF-8."
        ) from error
    except (duckdb.Error, pl.exceptions.PolarsError) as error:
        raise ValueError(_explain(str(error))) from error


def tidy_text(table: pl.DataFrame) -> pl.DataFrame:
    """Undo what writers add to cells: spaces, carriage returns, ".0", and the case of true."""
    columns = []
    for column in table:
        if column.dtype in (pl.String, pl.Categorical, pl.Enum):
            text = column.cast(pl.String).str.strip_chars().replace("", None)
            text = text.str.replace_all(r"\r\n?", "\n")
            if text.str.contains(r"^-?\d+(\.0)?$").all():
                text = text.str.strip_suffix(".0")
            elif text.str.contains("(?i)^(true|false)$").all():
                text = text.str.to_titlecase()
            column = text if column.dtype == pl.String else text.cast(pl.Categorical)
        columns.append(column)
    return pl.DataFrame(columns)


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


def _plain(name: Any) -> str:
    return "".join(str(name).split()).casefold()


def _read_json_lines(file: TextIO) -> pl.DataFrame:
    rows = []
    for number, line in enumerate(file, 1):
        try:
            row = json.loads(line, parse_int=str, parse_float=str) if line.strip() else {}
        except ValueError:
            row = None
        if not isinstance(row, dict) or (row and all(isinstance(x, dict) for x in row.values())):
            raise ValueError(f"Line {number:,} is not one record. Write one JSON object a line.")
        rows += [row] * bool(row)
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame(
        [pl.Series(x, [_write(row.get(x)) for row in rows], pl.String) for x in names]
    )


def _write(cell: Any) -> str | None:
    return cell if cell is None or isinstance(cell, str) else json.dumps(cell, sort_keys=True)


def _read_csv(file: TextIO, layout: Layout) -> pl.DataFrame:
    """Let DuckDB find the layout, from a copy in the one encoding that it reads well."""
    with TemporaryDirectory(prefix="skhomog-") as folder, duckdb.connect(config=_OFFLINE) as engine:
        with (path := Path(folder, "table.csv")).open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(line.lstrip(" ") if line.isspace() else line for line in file)
        if not path.stat().st_size:
            return pl.DataFrame()
        engine.execute("SET enable_progress_bar = false")
        arguments = _CSV_ARGUMENTS + f", skip = {layout.skip}" * (layout.skip is not None)
        params = {"path": str(path), "quote": '"' * layout.has_quotes}
        found = engine.execute(f"SELECT SkipRows, Delimiter FROM sniff_csv({arguments})", params)
        ((n_skipped, separator),) = found.fetchall()
        table = pl.DataFrame(engine.sql(f"FROM read_csv({arguments})", params=params))
    if n_skipped and layout.skip is None:
        _check_title(n_skipped, table.columns)
        print(f"{file.name}: line {n_skipped + 1} was taken as the header.", file=sys.stderr)
    _check_cells(table, separator)
    return _drop_padding(table)


def _check_title(n_lines: int, names: list[str]) -> None:
    """Refuse rows that DuckDB took for a title, as it does all above a line with more cells."""
    if n_lines > _MAX_TITLE_LINES or any(re.fullmatch(r"[-\d.,]+", name) for name in names):
        raise ValueError(
            f"Line {n_lines + 1:,} has more cells than those above it. Mend it or, if it is the "
            f"header, pass --skip {n_lines}."
        )


def _check_cells(table: pl.DataFrame, separator: str) -> None:
    if table.width == 1 and re.search(r"[,;\t]", table.columns[0]):
        raise ValueError(f"No one separator fits all its lines. {_UNEVEN}")
    if separator == "\t" and any(x.str.contains(r"\t.*\n.*\t").any() for x in table):
        raise ValueError(f"A quote encloses several rows. {_UNEVEN}")
    is_heading = [x == x.name for x in table if not _UNNAMED.fullmatch(x.name)]
    if len(is_heading) > 1 and pl.select(pl.all_horizontal(is_heading).any()).item():
        raise ValueError(
            "Its header is repeated among its rows, as when files are joined. Remove those lines. "
            "A monitor can start from the separate files."
        )


def _drop_padding(table: pl.DataFrame) -> pl.DataFrame:
    """Drop a spreadsheet's empty rows and nameless empty columns, and a nameless row number."""
    columns = [x for x in table if not (_UNNAMED.fullmatch(x.name) and x.is_null().all())]
    if len(columns) < 2:
        return pl.DataFrame(columns)
    if all(_UNNAMED.fullmatch(each.name) for each in columns[1:]):
        raise ValueError(
            "Its first line names at most one column, so it may be a title. Remove the lines above "
            "the header, or count them with --skip."
        )
    is_numbered = _UNNAMED.fullmatch(columns[0].name) and columns[0].str.contains(r"^\d+$").all()
    kept = pl.DataFrame(columns[1:] if is_numbered else columns)
    return kept.filter(
        pl.DataFrame(columns).select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    )


def _explain(error: str) -> str:
    """Shorten a reader's error, which quotes the data and lists options that we do not offer."""
    if line := re.search(r"CSV Error on Line: (\d+)", error):
        return f"Line {line[1]} cannot be read. {_UNEVEN}"
    if "sniffing" in error:
        return f"No one separator fits all its lines. {_UNEVEN}"
    return f"It cannot be read: {error.splitlines()[0]}"
