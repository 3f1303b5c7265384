"""The commands that show a study, which `pyproject.toml` adds to `opihouse`. See `opihouse.cli`."""
