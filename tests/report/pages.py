"""Small generated tables, and their reports as parsed text."""

import base64
import re
import warnings
from html import unescape
from xml.etree import ElementTree

import numpy as np
import polars as pl

from maxmargin._cli.spelling import spelled
from maxmargin._report import write_report

SCRIPT = "<script>document.title = 'ran'</script>"
IMAGE = '"><img src=beacon.png>'
STYLE = "</style></title><link rel=stylesheet href=beacon.css>"
MATHS = r"$\bad$ {{ 7 * 7 }}"


def customers(rows=300, classes=("no", "yes"), signal=2.0):
    rng = np.random.default_rng(0)
    k = rng.integers(len(classes), size=rows)
    return pl.DataFrame(
        {
            "noise": rng.normal(size=rows),
            "fee": 60.0 + 10.0 * (signal * k + rng.normal(size=rows)),
            "plan": rng.choice(["basic", "plus", "family"], rows),
            "left": np.array(classes)[k],
        }
    )


def hostile():
    """Markup and mathtext wherever a user's text can go, and names too long for any screen."""
    table = customers(classes=(IMAGE, MATHS))
    plans = {"basic": SCRIPT, "plus": "\x1b[31m\u202e顧客", "family": "W" * 500}
    names = {"noise": "W" * 500, "fee": "<script>", "plan": SCRIPT, "left": STYLE}
    money = pl.format("${}", pl.col("noise").abs().round(2))  # a guess, which quotes the name
    return table.with_columns(pl.col("plan").replace(plans), noise=money).rename(names)


class Page:
    def __init__(self, fit, path):
        write_report(path, fit, spelled)
        self.fit = fit
        self._read(path)

    def _read(self, path):
        self.path, self.html = path, path.read_text(encoding="utf-8")
        self.sections = dict(re.findall(r'<section id="(\w+)".*?>(.*?)</section>', self.html, re.S))

    def text(self, section):
        blocks = re.sub(r"</?(a|b|bdi|code|q)\b[^>]*>", "", self.sections[section])
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", blocks)).split())

    def words_in_picture(self, section):
        svg = base64.b64decode(re.search(r'base64,([^"]*)', self.sections[section])[1])
        return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


class LaterPage(Page):
    def __init__(self, model, data, path, **settings):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self.result = model.evaluate(data, report=path, **settings)
        self._read(path)
