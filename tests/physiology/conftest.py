from importlib.util import find_spec

# These train the network, and TensorFlow is not made for every platform.
collect_ignore = [] if find_spec("tensorflow") else ["test_network.py", "test_study.py"]
