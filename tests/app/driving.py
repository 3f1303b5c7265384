"""What the browser tests do on any study."""

import csv
from pathlib import Path
from typing import NamedTuple

from opihouse_app.frame import PAGES

FIGURES = ".stEChartsChart"


class View(NamedTuple):
    text: str
    figures: int
    tables: int


def look(explorer):
    page = explorer.page
    assert page.locator(".stException").all_inner_texts() == []
    return View(
        page.get_by_test_id("stMain").inner_text(),
        page.locator(FIGURES).count(),
        page.locator(".stDataFrame").count(),
    )


def follow(explorer, title):
    explorer.after(explorer.page.get_by_role("link", name=title, exact=True).click)


def tour(explorer, inspect=look):
    """Every tab of every page, by `page` or `page/tab`."""
    views = {}
    explorer.open("data")
    for title, _ in PAGES.values():
        follow(explorer, title)
        views[title] = inspect(explorer)
        for tab in explorer.page.get_by_role("tab", selected=False).all_inner_texts():
            explorer.tab(tab)
            views[f"{title}/{tab}"] = inspect(explorer)
    return views


def download(explorer, click):
    with explorer.page.expect_download() as started:
        click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def download_csv(explorer):
    name, contents = download(explorer, explorer.page.get_by_role("button", name="Download CSV").first.click)
    return name, list(csv.DictReader(contents.decode("utf-8-sig").splitlines()))


def click_on(explorer, shape):
    """ECharts finds its own targets from where the pointer is."""
    shape.scroll_into_view_if_needed()
    box = shape.bounding_box()
    explorer.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
