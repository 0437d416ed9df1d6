"""A monitor's page: its state, each moved column against its band, and its history."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from skhomog._render import (
    BandChart,
    ChartSection,
    Field,
    Headline,
    Paragraph,
    Section,
    TableSection,
)
from skhomog._utils import count_of, list_names, shorten
from skhomog.monitor._labels import write_label
from skhomog.monitor._record import Entry
from skhomog.monitor._series import WHOLE, Measure
from skhomog.monitor._stream import Stream
from skhomog.monitor._watch import Watch

_MAX_CHARTS = 12  # four rows of them, beyond which a page is not read
_N_LATEST = 10  # batches that are always listed. Of the earlier ones, only alarms are.
_BAND_TEXT = (
    "Each dot is a period, and a red one was in alarm. The band is the forecast for that period, "
    "with the margin that a broken batch must now exceed."
)


def list_sections(stream: Stream) -> list[Section]:
    """Say what the page shows."""
    if not (entries := stream.history.entries):
        return [Headline("The monitor is fitted, and has had no batch yet.")]
    status = stream.status
    state = (
        [Headline(f"The last batch was {entries[-1].state}.")]
        if status is None
        else status._sections()
    )
    names = {name for entry in entries[-_N_LATEST:] for name in entry.columns}
    names.update(status.drifted if status else ())
    places = {j for j, name in enumerate(stream.intake.reader.names) if name in names}
    charts = [x for watch in stream.watches for x in _draw_bands(stream, watch, places)]
    bands: list[Section] = [
        ChartSection(charts[:_MAX_CHARTS]),
        Paragraph(_BAND_TEXT * bool(charts), is_aside=True),
    ]
    return [*state, *bands, _tabulate(entries)]


def _draw_bands(stream: Stream, watch: Watch, places: set[int]) -> Iterator[BandChart]:
    """Chart each column in the series that has lately missed most, those in alarm first."""
    periods = watch.periods
    if len(periods) < 2:
        return
    misses, alarms = watch.find_misses(periods), periods[-1].alarms
    series, expected = misses.series, misses.expected
    lately = np.nan_to_num(np.abs(misses.errors[:, -_N_LATEST:])).max(axis=1) / misses.limit
    travelled = np.nan_to_num(np.fmax.reduce(expected, axis=1) - np.fmin.reduce(expected, axis=1))
    moved = places | {watch.loss} | {key for each in periods[-_N_LATEST:] for key in each.alarms}
    for place in sorted((x for x in watch.places if x in moved), key=lambda x: x not in alarms):
        is_pair = place in alarms and alarms[place].partner is not None
        is_own = series.is_about(place) & (series.is_relation == is_pair)
        # If it moved slowly, show where it moved furthest.
        scores = lately if lately[is_own].max(initial=0) >= 1 else travelled / misses.noise
        line = int(np.argmax(np.where(is_own, scores, -1)))
        values = np.where(series.sizes[line] > 0, series.values[line], np.nan)
        if np.isnan(values).all():
            continue
        band = expected[line] + np.array([[-1], [1]]) * misses.limit[line]
        is_level = series.measures[line] in (Measure.MEAN, Measure.LOSS)
        offset = stream.intake.reader.offset(place) * is_level
        owners = [
            "the batch" if x == WHOLE else shorten(stream.intake.name(x))
            for x in dict.fromkeys(series.owners[line].tolist())
        ]
        yield BandChart(
            f"{' and '.join(owners)}: {series.title(line, stream.baseline.names)}",
            [_write_end(periods[j].number, periods[j].label.value) for j in (0, -1)],
            series.in_own_units(line, values) + offset,
            series.in_own_units(line, band) + offset,
            np.array([place in each.alarms for each in periods]),
            partial(series.write, line),
        )


def _write_end(number: int, label: object) -> str:
    return "the reference" if number <= 0 and isinstance(label, int) else write_label(label)


def _tabulate(entries: list[Entry]) -> TableSection:
    listed = [x for x in entries[:-_N_LATEST] if x.state == "alarm"] + entries[-_N_LATEST:]
    has_loss = any(map(_write_loss, entries))
    fields = [Field("Period"), Field("Rows", is_number=True), Field("State"), Field("Columns")]
    rows = [
        [
            write_label(each.label.value),
            f"{each.n_rows:,}",
            f"{each.reason} since {write_label(each.since)}" if each.reason else each.state,
            list_names(each.columns) if each.columns else "the batch" * (each.state != "calm"),
            *[_write_loss(each)] * has_loss,
        ]
        for each in reversed(listed)
    ]
    n_alarms = sum(each.state == "alarm" for each in entries)
    heading = (
        f"The latest batches and all alarms: {count_of(n_alarms, 'alarm')} in {len(entries):,}"
    )
    return TableSection(
        heading, fields + [Field("Model loss", is_number=True)] * has_loss, rows, "history_"
    )


def _write_loss(entry: Entry) -> str:
    if entry.loss is None:
        return "" if entry.expected_loss is None else f"{entry.expected_loss:.3g} expected"
    return f"{entry.loss:.3g}"
