import os
from pathlib import Path

import pytest
from filelock import FileLock

import opihouse
from opihouse.cli import main


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Making the demo takes over a minute."""
    for item in items:
        if "demo_study" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which may not be redistributed with the project."""
    folder = os.environ.get("OPIHOUSE_TEST_DATA")
    if not folder:
        pytest.skip("OPIHOUSE_TEST_DATA does not name a folder of the public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A folder that all workers of this run see."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if os.environ.get("PYTEST_XDIST_WORKER") else own


@pytest.fixture(scope="session", autouse=True)
def shared_parse(shared):
    """dbt parses the project once, and not once for each study."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPIHOUSE_SHARED_PARSE", str(shared / "parse.msgpack"))
        yield


@pytest.fixture(scope="session")
def build_once(shared):
    """`build_once(name, make)` gives a folder that `make` filled once for all workers, to read only."""

    def build(name, make):
        folder, done = shared / f"shared-{name}", shared / f"shared-{name}.done"
        with FileLock(shared / f"shared-{name}.lock"):
            if not done.exists():
                make(folder)
                done.touch()
        return folder

    return build


@pytest.fixture(scope="session")
def demo_study(build_once):
    """The demo as `opihouse demo` leaves it, trained models included."""

    def make(folder):
        assert main(["demo", str(folder)]) == 0

    return build_once("demo", make)


@pytest.fixture(scope="session")
def jigsaws_study(build_once, real_data):
    """The real suturing and knot-tying trials, imported and built."""

    def make(folder):
        for task in ("Suturing", "Knot_Tying"):
            assert (
                main(["import", "jigsaws", str(real_data / "jigsaws" / f"{task}.tar.xz"), str(folder)]) == 0
            )
        opihouse.build(folder, quiet=True)

    return build_once("jigsaws", make)


@pytest.fixture(scope="module")
def cluster():
    """A real Dask scheduler and two worker processes, on loopback."""
    distributed = pytest.importorskip("distributed", reason="The cluster extra is not installed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
    ) as started:
        yield started
