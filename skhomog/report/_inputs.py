"""What the calls that make reports share: their test, their columns and their tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from skhomog._cautions import ReportWarning
from skhomog._design import Arguments, Design
from skhomog._explain import Column, list_columns
from skhomog._pitfalls import reading_cautions
from skhomog._seeding import RandomStateLike
from skhomog._tables import Table, as_frame, check_comparable, is_column_name, read_table
from skhomog.homogeneity import AdaptiveTest, BaseHomogeneityTest


def configure_test(
    test: Any, alpha: float | None, n_jobs: int | None, seed: RandomStateLike
) -> Any:
    """Return our own copy of a test, with the settings of the call."""
    if not isinstance(test, BaseHomogeneityTest | None):
        raise TypeError(
            f"test must be a test instance, such as MMDTest(); got {test!r}. To use your own "
            "model, pass ScoreBasedMWWTest(model)."
        )
    test = AdaptiveTest() if test is None else clone(test)
    own = test.get_params(deep=False)
    given = {"alpha": alpha, "n_jobs": n_jobs}
    test.set_params(**{k: value for k, value in given.items() if value is not None and k in own})
    return test.set_params(random_state=seed) if own["random_state"] is None else test


def left_out(table: Any, exclude: list[Any], arguments: Arguments) -> list[Any]:
    """Name the columns that are not among the pooled rows."""
    named = arguments._replace(given=None)
    return [*exclude, *(each for each in named if is_column_name(each, table))]


def read_columns(
    X: Any, table: Table | None, dropped: list[Any], given: list[Any]
) -> tuple[Table | None, list[Column]]:
    """Return a table and its columns but the given. An array's keep the positions they had."""
    try:
        table = table or read_table(X)
        check_comparable(table)
    except (TypeError, ValueError):
        # Only a user's own scorer gets this far with documents, curves or a vast sparse matrix.
        return None, []
    names = table.names
    if as_frame(X) is None:
        names = np.delete(np.arange(len(names) + len(set(dropped))), dropped).tolist()
    skipped = set(map(str, given))
    return table, [each for each in list_columns(table, names) if str(each.name) not in skipped]


def add_text_cautions(
    test: Any, table: Table | None, design: Design, cautions: Sequence[ReportWarning]
) -> list[ReportWarning]:
    """Add what the test left unsaid because a user's model reads text in its own way."""
    if table is None or getattr(test, "estimator", None) is None:
        return list(cautions)
    return list(
        {each.code: each for each in (*cautions, *reading_cautions(table, design))}.values()
    )
