from importlib.util import find_spec

import pytest

from tests.physiology.simulated_study import build_study

# These train the network, and TensorFlow is not made for every platform.
collect_ignore = [] if find_spec("tensorflow") else ["test_network.py", "test_training.py"]


@pytest.fixture(scope="session")
def study(build_once):
    return build_once("physiology", build_study)
