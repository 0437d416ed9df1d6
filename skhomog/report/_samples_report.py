"""The object that ``compare_samples`` returns."""

from typing import Any

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._compat import Stored
from skhomog._tables import as_table
from skhomog.report._comparison import Comparison
from skhomog.report._comparison_views import draw_balance, write_dict, write_html, write_text
from skhomog.report._markup import write_page


class SamplesReport(Stored, stored_as="SamplesReport"):
    """Whether several samples differ, which pairs do, and how well each column is balanced.

    :func:`~skhomog.compare_samples` makes it. It prints as text, shows as HTML in a notebook, and
    can be pickled. Its tables are frames of the same library as the input, or dicts of arrays.

    Examples
    --------
    >>> from skhomog import compare_samples
    >>> doses = [[0.0]] * 20 + [[1.0]] * 10
    >>> report = compare_samples(doses, by=[*"a" * 10, *"b" * 10, *"c" * 10], random_state=0)
    >>> report.pairs["differs"].tolist()
    [False, True, True]
    """

    def __init__(self, comparison: Comparison, library: Any) -> None:
        self._comparison = comparison
        self._library = library

    @property
    def pvalue(self) -> float:
        """The p-value of the test that all the samples are alike."""
        return self._comparison.result.pvalue

    @property
    def reject(self) -> bool:
        """Whether ``pvalue`` is at most ``alpha``."""
        return self._comparison.result.reject

    @property
    def is_exact(self) -> bool | None:
        """Whether the p-value is valid at any size, given what it ``assumes``, or approximate."""
        return self._comparison.result.is_exact

    @property
    def assumes(self) -> str:
        """What the p-value assumes."""
        return self._comparison.result.assumes

    @property
    def pairs(self) -> Any:
        """A table of each pair of samples ``a`` and ``b``, its ``pvalue``, and ``differs``.

        The p-values are adjusted for the number of pairs, so compare them with ``alpha``.
        """
        pairs = self._comparison.pairs
        arrays = {name: np.array([getattr(x, name) for x in pairs]) for name in vars(pairs[0])}
        return as_table(arrays, self._library)

    @property
    def columns(self) -> Any:
        """The table of balance: each ``column``, and its summary under each sample's name.

        ``std_diff`` is the largest standardised difference between two samples. ``pvalue`` is
        adjusted for the columns and the pairs, ``differs`` is the verdict, ``change`` describes
        the clearest pair, and ``read_as`` says how the column was read.
        """
        lines = self._comparison.columns
        types = {
            "std_diff": float,
            "pvalue": float,
            "differs": bool,
            "change": object,
            "read_as": object,
        }
        arrays = {"column": np.fromiter((each.column for each in lines), object)}
        for place, name in enumerate(map(str, self._comparison.names)):
            heading = f"sample {name}" if name in types or name in arrays else name
            arrays[heading] = np.fromiter((each.summaries[place] for each in lines), object)
        for name, dtype in types.items():
            arrays[name] = np.fromiter((getattr(each, name) for each in lines), dtype)
        return as_table(arrays, self._library)

    @property
    def warnings(self) -> list[ReportWarning]:
        """Reasons for care, each with a stable ``code``, its ``columns`` and a ``message``."""
        return list(self._comparison.result.warnings)

    def to_dict(self) -> dict[str, Any]:
        """Return the report as strict JSON, in the format of :ref:`several-samples`.

        Returns
        -------
        dict
            Built-in types only, with no NaN or infinity.
        """
        return write_dict(self._comparison)

    def to_html(self) -> str:
        """Return a page to save and send. It is one file, and loads nothing from elsewhere.

        Returns
        -------
        str
            An HTML document, in ASCII.
        """
        return write_page(self._repr_html_())

    def plot(self) -> Any:
        """Draw each column's standardised differences between samples. This needs matplotlib.

        Returns
        -------
        matplotlib Figure
            A new figure.
        """
        return draw_balance(self._comparison)

    def __repr__(self) -> str:
        return write_text(self._comparison)

    def _repr_html_(self) -> str:
        return write_html(self._comparison)
