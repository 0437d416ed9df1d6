"""A result says what its sections are. Its text, HTML, JSON and figure come from those."""

from skhomog._render._charts import (
    BandChart,
    BarChart,
    Chart,
    DotPlot,
    Histogram,
    IntervalPlot,
    RateCurve,
    RocCurves,
    ScatterPlot,
    StepChart,
    score_histogram,
    tick_labels,
)
from skhomog._render._figure import draw_chart, draw_rates, import_pyplot, plain_text
from skhomog._render._html import write_html, write_page
from skhomog._render._result import PlottedResult, Result, plain_name, with_plain_columns
from skhomog._render._sections import (
    ChartSection,
    Field,
    Headline,
    ListSection,
    Method,
    Paragraph,
    Section,
    ShareCell,
    TableSection,
    WarningSection,
)
