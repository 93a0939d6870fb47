import shutil

import pytest
from chromium import open_tab
from pages import IMAGE, MATHS, SCRIPT, STYLE

LAPTOP, PHONE = 1280, 360
# For each picture, the share of its pixels that have the first class's blue.
BLUE_SHARES = """
[...document.images].map(image => {
  const {width, height} = image;
  const pen = new OffscreenCanvas(width, height).getContext("2d");
  pen.drawImage(image, 0, 0, width, height);
  const pixels = pen.getImageData(0, 0, width, height).data;
  let blue = 0;
  for (let i = 0; i < pixels.length; i += 4) blue += pixels[i + 2] - pixels[i] > 80;
  return blue / (width * height);
})
"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    with open_tab(program, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(params=["plain_page", "hostile_page", "many_classes_page", "odds_page"])
def page(request):
    return request.getfixturevalue(request.param)


def requests_of(tab):
    urls = [each["request"]["url"] for each in tab.events("Network.requestWillBeSent")]
    return [url for url in urls if not url.startswith("data:")]


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_the_page_draws_its_figures_fits_the_screen_and_asks_for_nothing(tab, page, width):
    tab.visit(page.path, width)
    shares = tab.evaluate(BLUE_SHARES)
    assert len(shares) == len(page.fit.profiles) + 3 + ("margin" in page.sections) > 3
    assert min(shares) > 0.001
    assert tab.evaluate("Math.min(...[...document.images].map(image => image.width))") > 300
    tab.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert requests_of(tab) == [page.path.as_uri()]
    assert tab.events("Log.entryAdded") == []  # where the page's policy reports what it blocks


def test_a_request_would_be_noticed(tab, tmp_path):
    (tmp_path / "leaky.html").write_text(IMAGE)
    tab.visit(tmp_path / "leaky.html", LAPTOP)
    assert (tmp_path / "beacon.png").as_uri() in requests_of(tab)


def test_markup_in_a_table_is_shown_as_text(tab, hostile_page):
    tab.visit(hostile_page.path, LAPTOP)
    assert tab.evaluate("document.querySelectorAll('script, link').length") == 0
    assert tab.evaluate("document.title").startswith("Predicting </style></title>")
    names = tab.evaluate(
        "[...document.querySelectorAll('#columns tbody th')].map(c => c.innerText)"
    )
    assert names[1:] == ["<script>", SCRIPT]
    shown = tab.evaluate("document.body.innerText")
    for text in STYLE, IMAGE, MATHS, r"\x1b[31m\u202e顧客":
        assert text in shown


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_the_page_of_later_rows_fits_the_screen_and_shows_markup_as_text(tab, later_page, width):
    tab.visit(later_page.path, width)
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.evaluate("document.querySelectorAll('script, link').length") == 0
    assert SCRIPT in tab.evaluate("document.querySelector('#drift').innerText")
    assert requests_of(tab) == [later_page.path.as_uri()]
