"""The classes of the warnings that skhomog issues."""

from typing import Any

__all__ = ["DataWarning", "DesignWarning", "ModelWarning", "SkhomogWarning", "SmallSampleWarning"]


class SkhomogWarning(UserWarning):
    """The base of all the package's warnings. Each message starts with its code, in brackets.

    Attributes
    ----------
    code : str
        Its kind, which stays the same in later releases; see :ref:`warning-codes`.
    columns : tuple
        The columns concerned, if any.

    Examples
    --------
    >>> import warnings
    >>> from skhomog import AdaptiveTest
    >>> from skhomog.exceptions import SkhomogWarning
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", SkhomogWarning)
    ...     result = AdaptiveTest().test([0, 1], [2, 3])
    >>> caught[0].message.code
    'too_few_rows'
    """

    code: str = ""
    columns: tuple[Any, ...] = ()


class DataWarning(SkhomogWarning):
    """Something in the tables is ambiguous, or labels rows rather than describes them.

    Examples
    --------
    >>> import warnings
    >>> from skhomog.exceptions import DataWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", DataWarning)
    """


class DesignWarning(SkhomogWarning):
    """The rows may not be as independent, or as comparable, as the p-value assumes.

    Examples
    --------
    >>> import warnings
    >>> from skhomog.exceptions import DesignWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", DesignWarning)
    """


class ModelWarning(SkhomogWarning):
    """A model was fitted beforehand, ranks rows the wrong way round, or failed.

    Examples
    --------
    >>> import warnings
    >>> from skhomog.exceptions import ModelWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", ModelWarning)
    """


class SmallSampleWarning(SkhomogWarning):
    """The samples are so small that no outcome could reject at the chosen level.

    Examples
    --------
    >>> import warnings
    >>> from skhomog.exceptions import SmallSampleWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", SmallSampleWarning)
    """
