from pathlib import Path

import numpy as np
import polars as pl
from generated_tables import fit, members
from pages import LaterPage, customers

from maxmargin import LogisticRegression, load

RELEASE = Path(__file__).parents[1] / "promises" / "release_1698b17"


def test_the_page_has_the_rates_and_the_drift_of_the_result(later_page):
    result, drift = later_page.result, later_page.text("drift")
    rates = f"rate of {result['predicted_rate']:.1%}", f"actual rate is {result['actual_rate']:.1%}"
    assert all(rate in later_page.text("verdict") for rate in rates)
    fee = result["drift"]["columns"]["<script>"]
    assert f"<script> {fee['psi']:.3f} shifted" in drift
    assert "{label} {training:.1%} {later:.1%}".format(**fee["bins"][-1]) in drift
    assert result["drift"]["warnings"][0] in later_page.text("warnings")
    assert "held-out" not in later_page.html


def test_rows_of_one_class_with_empty_columns_still_get_a_page(tmp_path):
    model = fit(members(200), LogisticRegression(), target="left").model
    later = members(9).with_columns(
        fee=None, plan=pl.lit("Gold"), note=pl.lit("?"), left=pl.lit("no")
    )
    later.write_csv(tmp_path / "later.csv")
    page = LaterPage(model, tmp_path / "later.csv", tmp_path / "page.html")
    assert "all of one class" in page.text("verdict")
    assert "With no columns it would be 0." in page.text("verdict")
    assert "0 of the 0" not in page.text("answers")
    assert "ranking" not in page.sections
    assert str(tmp_path) not in page.html


def test_more_classes_get_a_rate_each_and_a_time_its_periods(tmp_path):
    frame = customers(classes=("a", "b", "c")).select("fee", "left")
    later = frame.with_columns(week=np.arange(300) // 100)
    page = LaterPage(
        fit(frame, LogisticRegression()).model, later, tmp_path / "p.html", time="week"
    )
    assert "b {predicted_rate:.1%} {actual_rate:.1%}".format(
        **page.result["rates"][1]
    ) in page.text("rates")
    assert "in the order of week" in page.text("periods")


def test_a_file_of_format_1_gets_all_but_the_index(tmp_path):
    model = load(RELEASE / "models" / "table_two.model")
    page = LaterPage(model, RELEASE / "data" / "table.csv", tmp_path / "page.html")
    assert "holds no summary" in page.text("drift")
    assert {"deciles", "answers", "ranking"} <= page.sections.keys()
