from typing import Any

from opihouse.building.context import Build
from opihouse.physiology.tables import recordings_table


def model(dbt: Any, session: Any) -> Any:
    return recordings_table(Build.current, dbt.ref("eeg_montages").to_arrow_table())
