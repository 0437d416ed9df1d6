import re
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from skhomog import DriftMonitor, compare_samples, homogeneity_test

NAME = 'größe "><img src=x>'


class Page(HTMLParser):
    """The tags, attributes and text of a page whose tags must nest."""

    def __init__(self, html):
        super().__init__()
        self.open, self.tags, self.attributes, self.text = [], set(), set(), ""
        self.feed(html)
        assert not self.open

    def handle_starttag(self, tag, attrs):
        self.open += [tag] * (tag != "meta")
        self.tags.add(tag)
        self.attributes |= dict(attrs).keys()

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


def figures(a, b, **options):
    html = homogeneity_test(a, b, random_state=0, **options).to_html()
    Page(html)
    return re.findall("<figure.*?</figure>", html)


@pytest.mark.parametrize(
    "call",
    [
        homogeneity_test,
        lambda a, b: compare_samples(pd.concat([a.assign(arm=1), b.assign(arm=NAME)]), by="arm"),
        lambda a, b: DriftMonitor(random_state=0).fit(a).update(b),
    ],
)
def test_a_page_stands_alone_and_keeps_text_as_text(call, rng, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    a, b = (pd.DataFrame({NAME: rng.normal(mean, size=200)}) for mean in (0, 3))
    html = call(a, b).to_html()
    page = Page(html)
    assert html.isascii()
    assert NAME in page.text
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert page.attributes <= {"style", "class", "lang", "charset", "name", "content"}
    assert "url(" not in html


def test_bars_of_categories_show_each_samples_shares():
    a, b = (pd.DataFrame({"x": ["<u>"] * n + ["v"] * (200 - n)}) for n in (20, 120))
    (figure,) = figures(a, b)
    assert "<u> a 10% b 60%v a 90% b 40%" in Page(figure).text
    widths = np.array(re.findall(r'width:([\d.]+)%"></span>', figure), float)
    np.testing.assert_allclose(widths / widths.max(), np.array([10, 60, 90, 40]) / 90, atol=0.01)


def test_shares_of_a_few_numbers_count_every_row():
    a, b = ([0.0] * n + [1.0] * (20_000 - n) for n in (6, 46))
    assert "0 a 0.03% b 0.23%" in Page(figures(a, b)[0]).text


def test_a_histogram_matches_numpys_and_sets_far_values_apart(rng):
    a, b = rng.uniform(size=300), rng.uniform(0.3, 1.3, 300)
    edges = np.linspace(a.min(), b.max(), 25)
    (figure,) = figures(a, np.append(b, [1e6] * 20))
    shares = [*np.histogram(a, edges)[0] / 300, *np.histogram(b, edges)[0] / 320, 0, 20 / 320]
    heights = np.array(re.findall(r"border-box;height:([\d.]+)%", figure), float)
    np.testing.assert_allclose(heights, 100 * np.array(shares) / max(shares), atol=0.051)
    assert "higher</span>" in figure


def test_pairs_show_each_subjects_change(rng):
    a = rng.normal(size=60) * 5
    (figure,) = figures(a, a + rng.normal(1, 1, 60), groups=(range(60), range(60)))
    assert "b less a, in each subject" in Page(figure).text


def test_subgroups_are_listed_with_their_shares(rng):
    a, b = (pd.DataFrame(x, columns=["x", "y"]) for x in rng.normal(size=(2, 600, 2)))
    b[:200] = b[:200].abs() + 1
    report = homogeneity_test(a, b, random_state=0)
    rule, share_a, share_b, _ = report.subgroups.iloc[0]
    text = Page(report.to_html()).text
    assert re.search(f"{re.escape(rule)}.* a {share_a:.0%} b {share_b:.0%}", text)
