"""Reach matplotlib only when something is drawn, and keep it from reading names as markup."""

from typing import Any


def import_pyplot() -> Any:
    """Return ``matplotlib.pyplot``, or say how to install it."""
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError(
            "Plotting needs matplotlib. Install the plot extra: pip install 'skhomog[plot]'."
        ) from error
    return plt


def plain_text(name: Any) -> str:
    """Return a label that shows as typed: ``$`` would start a formula, ``_`` hide an entry."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text
