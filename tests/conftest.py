import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which may not be redistributed with the project."""
    folder = os.environ.get("OPIHOUSE_TEST_DATA")
    if not folder:
        pytest.skip("OPIHOUSE_TEST_DATA does not name a folder of the public data sets")
    return Path(folder).resolve()
