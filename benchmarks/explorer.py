"""Times each page of the explorer in headless Chromium, on a study that has been built.

    python benchmarks/explorer.py STUDY [--repeats N]

Opening runs from entering the page's address until every chart and table is painted. The browser has
Streamlit's scripts from the first visit, but the server has not yet read the page's data. An interaction runs
from the click that picks a value not seen before until the same. The explorer's tests drive the browser
through the `Explorer` here.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from playwright.sync_api import Browser, Locator, sync_playwright
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

import opihouse

OPENING_TARGET_S, INTERACTION_TARGET_S = 2.0, 0.5
PATIENCE_S = 60
FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]

WATCH = """
window.since = 0;
addEventListener("pointerdown", () => { since = performance.now(); }, true);
"""
DRAWN = """
() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const figures = all(".stEChartsChart, .stDataFrame").filter(each => each.offsetParent);
    return all('[data-test-script-state="notRunning"] .page-header, .stException').length
        && !all('[data-testid="stSkeleton"], [data-stale="true"]').some(element => element.offsetParent)
        && figures.every(figure => figure.querySelector("canvas, svg[baseProfile]"));
}
"""
PAINTED = """
new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now() - since))))
"""


@contextmanager
def serving(study: Path, **process: Any) -> Iterator[str]:
    """Run `opihouse app` on a free port, and give its address."""
    command = [sys.executable, "-P", "-m", "opihouse", "app", str(study), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **process) as server:
        try:
            found = re.search(r"http://\S+", next(server.stdout or iter(()), ""))
            if not found:
                raise RuntimeError("The explorer did not start.")
            yield found[0]
        finally:
            server.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


class Explorer:
    """A tab at laptop size. What it does returns the seconds until the page was drawn."""

    def __init__(self, browser: Browser, url: str) -> None:
        self.url = url
        self.page = browser.new_page(viewport={"width": 1366, "height": 768})
        self.page.set_default_timeout(PATIENCE_S * 1000)
        self.page.add_init_script(WATCH)
        self._runs = 0
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._count_run))

    def open(self, path: str = "", **selection: str | list[str]) -> float:
        runs = self._runs
        self.page.goto(f"{self.url}/{path}?{urlencode(selection, doseq=True)}", wait_until="commit")
        return self._drawn(runs)

    def after(self, action: Callable[[], object]) -> float:
        runs = self._runs
        action()
        return self._drawn(runs)

    def tab(self, name: str) -> float:
        return self.after(self.page.get_by_role("tab", name=name, exact=True).click)

    def options(self, label: str) -> Locator:
        self.page.get_by_role("combobox", name=re.compile(rf"(^|\. ){re.escape(label)}$")).click()
        options = self.page.get_by_role("option")
        options.first.wait_for()
        return options

    def choose(self, label: str, option: str) -> float:
        self.options(label)
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(option)
        return self.after(self.page.get_by_role("option").filter(has_text=option).first.click)

    def _count_run(self, frame: Any) -> None:
        """A quick run can come and go without a trace in the page, so the server's messages are read."""
        message = ForwardMsg.FromString(frame)
        if (
            message.HasField("script_finished")
            and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
        ):
            self._runs += 1

    def _drawn(self, runs: int) -> float:
        deadline = time.monotonic() + PATIENCE_S
        while self._runs == runs:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{self.page.url} was not drawn again.")
            self.page.wait_for_timeout(10)
        self.page.evaluate(PAINTED)
        self.page.wait_for_function(DRAWN)
        return self.page.evaluate(PAINTED) / 1000


def choose_others(explorer: Explorer, label: str, repeats: int) -> list[float]:
    """Pick values of a control that it has not had yet."""
    seconds: list[float] = []
    seen: set[str] = set()
    for _ in range(repeats):
        if not explorer.page.get_by_role("combobox", name=label).count():
            break
        options = explorer.options(label)
        seen |= set(explorer.page.get_by_role("option", selected=True).all_inner_texts())
        fresh = [at for at, text in enumerate(options.all_inner_texts()) if text not in seen]
        if fresh:
            seconds.append(explorer.after(options.nth(fresh[0]).click))
        explorer.page.keyboard.press("Escape")
    return seconds


def visits(study: Path) -> list[tuple[str, dict[str, str], list[str]]]:
    """Each page's path, its selections, and the controls to change on it."""
    with opihouse.connect(study) as warehouse:
        [(longest,)] = warehouse.execute(
            "select arg_max(case_id, sample_count) from fct_recordings"
        ).fetchall()
    return [
        ("", {}, ["Metric", "Step", "Measures", "Cohort B"]),
        ("surgeon", {}, ["Surgeon", "Step", "Measures"]),
        ("surgeon", {"tab": "Learning curves"}, ["Metric", "Surgeon"]),
        ("case", {"case": longest}, ["Step", "Measures", "Case"]),
        ("case", {"case": longest, "tab": "Trajectories"}, ["Beside", "Step"]),
        ("annotations", {}, ["Indicator", "Step"]),
        ("outcomes", {}, ["Metric", "Outcome", "Step"]),
        ("models", {}, ["Score"]),
        ("physiology", {}, ["Cases"]),
        ("data", {"tab": "Coverage"}, []),
        ("data", {"tab": "SQL"}, ["Look up a table", "Start from an example"]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", type=Path)
    parser.add_argument("--repeats", type=int, default=3, help="values to try of each control")
    arguments = parser.parse_args()

    def report(page: str, action: str, seconds: list[float], target_s: float) -> None:
        if seconds:
            median = statistics.median(seconds)
            verdict = "" if median <= target_s else f"over {target_s:g} s"
            print(f"{page:<26}{action:<30}{median:>9.2f}{max(seconds):>10.2f}  {verdict}", flush=True)

    print(f"{'page':<26}{'action':<30}{'median s':>9}{'slowest s':>10}")
    with serving(arguments.study) as url, chromium() as browser:
        explorer = Explorer(browser, url)
        report("data", "first visit, nothing cached", [explorer.open("data")], OPENING_TARGET_S)
        for path, selection, controls in visits(arguments.study):
            name = " / ".join(filter(None, [path or "cohorts", selection.get("tab")]))
            report(name, "open", [explorer.open(path, **selection)], OPENING_TARGET_S)
            for label in controls:
                report(
                    name,
                    f"change {label}",
                    choose_others(explorer, label, arguments.repeats),
                    INTERACTION_TARGET_S,
                )


if __name__ == "__main__":
    main()
