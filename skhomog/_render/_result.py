"""What every result can do, given its sections and its entries."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._render._figure import draw_figure
from skhomog._render._html import write_html, write_page
from skhomog._render._sections import Section
from skhomog._render._text import write_text

FORMAT_VERSION = 1  # of every dict. Keys may be added within a version, and never changed.


class Result(Stored, ABC):
    """A base for all that a public call returns."""

    warnings: Any  # each with a code, its columns and a message

    @abstractmethod
    def _sections(self) -> list[Section]:
        """Say what the result shows, from its headline on."""

    def _entries(self) -> dict[str, Any]:
        """Say what the result's dict holds: by default, its public attributes."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def to_dict(self) -> dict[str, Any]:
        """Return the result as strict JSON, in the format of :ref:`report-format`.

        Returns
        -------
        dict
            Built-in types only, with no NaN or infinity.
        """
        warnings = list(map(with_plain_columns, self.warnings))
        return _as_json({"format_version": FORMAT_VERSION, **self._entries(), "warnings": warnings})

    def to_html(self) -> str:
        """Return a page to save and send. It is one file, and loads nothing from elsewhere.

        Returns
        -------
        str
            An HTML document, in ASCII.
        """
        return write_page(self._repr_html_())

    def __str__(self) -> str:
        return write_text(self._sections())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return write_html(self._sections())


class PlottedResult(Result):
    """A result that has charts among its sections."""

    def plot(self) -> Any:
        """Draw the result's charts. This needs matplotlib.

        Returns
        -------
        matplotlib Figure
            A new figure.
        """
        return draw_figure(self._sections())


def with_plain_columns(record: Any) -> dict[str, Any]:
    """Return as a dict a record that has ``columns``, such as a warning."""
    return vars(record) | {"columns": list(map(plain_name, record.columns))}


def plain_name(name: Any) -> int | str:
    """Return a column's name, or a row's label, as a built-in type."""
    return int(name) if isinstance(name, int | np.integer) else str(name)


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Result):
        return _as_json(value._entries())
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (
            _as_json(value._asdict()) if hasattr(value, "_asdict") else list(map(_as_json, value))
        )
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
