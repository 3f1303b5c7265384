"""The commands that train or score, which `pyproject.toml` adds to `opihouse`. See `opihouse.cli`."""
