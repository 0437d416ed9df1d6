"""Run a job, and turn how it ends into a line of text and an exit code."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec

from skhomog._cli._parser import BAD_INPUT, build_parser

_EXTRA = ("duckdb", "filelock", "polars")
_INTERRUPTED = 130  # as a shell reports it


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 if all is well, 1 for a difference, an alarm or no verdict, and 2 for an error."""
    options = build_parser().parse_args(arguments)
    if not all(map(find_spec, _EXTRA)):
        return _fail("The command needs its extra. Install it: pip install 'skhomog[cli]'.")
    try:
        from skhomog._cli import _jobs  # Only now, since it takes a second or two.

        return _jobs.run(options)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:  # Python's own exit code, 1, would be taken for a difference.
        if isinstance(error, OSError) and error.filename:
            return _fail(f"{error.filename}: {error.strerror}.")
        files = getattr(error, "__notes__", [])[-1:]
        return _fail(": ".join([*files, str(error) or repr(error)]))


def _fail(message: str) -> int:
    line = "".join(letter if letter.isprintable() else " " for letter in message)
    print(f"skhomog: {line}", file=sys.stderr)
    return BAD_INPUT
