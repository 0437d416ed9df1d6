"""Reasons for care, carried as data.

Python's warning filters belong to the whole process, so catching a warning in one thread can lose
another's. Cautions are therefore returned, and only a public call turns them into warnings.
"""

import threading
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from skhomog._compat import Stored
from skhomog.exceptions import SmallSampleWarning

# scikit-learn's models swap the filters while they work. Two at once would leave them changed.
ONE_MODEL_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class ReportWarning(Stored, stored_as="ReportWarning"):
    """A reason for care. It is an entry of ``warnings``, and not a Python warning.

    Attributes
    ----------
    code : str
        Its kind, which stays the same in later releases; see :ref:`warning-codes`.
    columns : tuple
        The columns concerned, if any.
    message : str
        The cause and the remedy.

    Examples
    --------
    >>> from skhomog import homogeneity_test
    >>> (warning,) = homogeneity_test([0.0] * 20, [1.0] * 20, random_state=0).warnings
    >>> warning.code, warning.columns
    ('separating_column', (0,))
    """

    code: str
    columns: tuple[Any, ...]
    message: str


def warn_of(cautions: Iterable[ReportWarning], stacklevel: int = 3) -> None:
    """Issue each caution as a Python warning, which by default points at the caller's caller."""
    for caution in cautions:
        if caution.code == "too_few_rows":
            warnings.warn(caution.message, SmallSampleWarning, stacklevel=stacklevel)
        else:
            warnings.warn(f"[{caution.code}] {caution.message}", UserWarning, stacklevel=stacklevel)
