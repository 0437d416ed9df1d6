"""Warnings that skhomog raises."""

__all__ = ["SmallSampleWarning"]


class SmallSampleWarning(UserWarning):
    """The samples are so small that no outcome could reject at the chosen level.

    Examples
    --------
    >>> import warnings
    >>> from skhomog.exceptions import SmallSampleWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", SmallSampleWarning)
    """
