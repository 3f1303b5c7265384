from typing import Any

from opihouse.building.context import Build
from opihouse.building.recordings import load_recordings


def model(dbt: Any, session: Any) -> Any:
    return load_recordings(Build.current)
