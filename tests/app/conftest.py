import os
import shutil
from contextlib import contextmanager

import pytest

from benchmarks.explorer import Explorer, chromium, serving
from opihouse.study import Study
from opihouse_app.warehouse import open_warehouse


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not on PATH, so the explorer cannot be driven")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def exploring(browser, tmp_path_factory):
    """Serves a study, and checks at the end that nothing was fetched from or written to anywhere else."""

    @contextmanager
    def explore(study):
        home = tmp_path_factory.mktemp("home")
        with serving(study, cwd=home, env=os.environ | {"HOME": str(home)}) as url:
            explorer = Explorer(browser, url)
            explorer.requests, script_errors = [], []
            explorer.page.on("request", lambda request: explorer.requests.append(request.url))
            explorer.page.on("websocket", lambda socket: explorer.requests.append(socket.url))
            explorer.page.on("pageerror", script_errors.append)
            yield explorer
            explorer.page.close()
        own = (f"{url}/", f"blob:{url}/", url.replace("http", "ws") + "/", "data:")
        assert explorer.requests
        assert [request for request in explorer.requests if not request.startswith(own)] == []
        assert script_errors == []
        assert list(home.iterdir()) == []

    return explore


@pytest.fixture
def demo(demo_study):
    with open_warehouse(Study.at(demo_study)) as warehouse:
        yield warehouse
