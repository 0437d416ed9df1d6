"""Foretell a model's loss on a batch whose outcomes are yet to come."""

import numpy as np

from skhomog._data import BLANKS_ONLY, Rows
from skhomog.monitor._intake import Intake
from skhomog.performance import SCORE, expect_loss

_MAX_ROWS = 2000  # of the reference and of a batch. More would slow every update, for little.


def draw_scored(rows: Rows, intake: Intake, rng: np.random.Generator) -> Rows | None:
    """Return some of the reference's rows that have a loss, if there is a model and an outcome."""
    if len(intake.outcomes) < 2:
        return None
    return rows.take(np.flatnonzero(~rows.is_blank(intake.outcomes[1]))).thin(rng, _MAX_ROWS)


def foretell_loss(
    scored: Rows | None, batch: Rows, intake: Intake, rng: np.random.Generator
) -> float | None:
    """Return the mean loss to expect, if outcomes depend on the inputs as in the reference."""
    reader = intake.reader
    if scored is None or batch.is_blank(score := reader.names.index(SCORE)).any():
        return None
    rows, loss = scored.then(batch.thin(rng, _MAX_ROWS)), intake.outcomes[1]
    left_out = {score, *intake.outcomes, *reader.private}
    columns = [
        rows.column(place, name, kind)
        for place, (name, kind) in enumerate(zip(reader.names, reader.kinds, strict=True))
        if place not in left_out and kind not in BLANKS_ONLY
    ]
    losses = scored.values[:, loss].astype(float) + reader.offset(loss)
    return expect_loss(losses, rows.values[:, score].astype(float), columns, rng)
