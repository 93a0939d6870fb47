from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from generated_tables import fit as fitted
from pages import LaterPage, Page, customers, hostile

from maxmargin import LogisticRegression


@pytest.fixture(scope="session")
def page_of(tmp_path_factory):
    return lambda fit: Page(fit, tmp_path_factory.mktemp("report") / "report.html")


@pytest.fixture(scope="session")
def text_page_of(page_of):
    """Pictures take most of the time."""
    return lambda fit: page_of(replace(fit, profiles=(), held_out=None, sample=None))


@pytest.fixture(scope="session")
def odds_page(page_of):
    return page_of(fitted(customers(), LogisticRegression(C=np.inf)))


@pytest.fixture(scope="session")
def plain_page(page_of):
    return page_of(fitted(customers()))


@pytest.fixture(scope="session")
def hostile_page(page_of):
    return page_of(fitted(hostile()))


@pytest.fixture(scope="session")
def many_classes_page(page_of):
    return page_of(fitted(customers(classes=[f"a rather long class, {k:02}" for k in range(12)])))


@pytest.fixture(scope="session")
def later_page(hostile_page, tmp_path_factory):
    later = hostile().with_columns(pl.col("<script>") + 15.0)
    return LaterPage(hostile_page.fit.model, later, tmp_path_factory.mktemp("later") / "page.html")
