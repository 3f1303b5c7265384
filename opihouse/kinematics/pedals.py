"""Turn a column that holds a pedal's state into the times of its presses."""

import numpy as np

from opihouse.readers.tabular.table import Table
from opihouse.settings.input_files import Pedal

STANDARD_SUFFIX = "_pedal_press"


def standard_pedals(table: Table, mapped: dict[str, Pedal]) -> dict[str, Pedal]:
    """By event, the columns such as hand_clutch_pedal_press, which no mapping gives another event."""
    taken = {table.position(pedal.column) for pedal in mapped.values()}
    names = [
        name for at, name in enumerate(table.columns, 1) if name.endswith(STANDARD_SUFFIX) and at not in taken
    ]
    return {name.removesuffix(STANDARD_SUFFIX): Pedal(column=name) for name in names}


def press_times(table: Table, time: np.ndarray, state: np.ndarray, pedal: Pedal) -> list[float] | None:
    """When the pedal goes down, or None if the column cannot say. One that starts down was pressed before."""
    logged = ~np.isnan(state)
    if not logged.any():
        return None
    levels = state[logged]
    down = (levels > pedal.threshold) == (pedal.pressed == "high")
    if down.all() and not logged.all():
        # Only the presses are written, and an empty cell is the pedal at rest.
        down = logged
    elif doubt := _doubt(levels, down, pedal):
        cause = f"{table.label(pedal.column)} {doubt}, so its presses are not counted."
        remedy = "Check its column and threshold under kinematics.pedals in study.yml."
        table.note("warning", cause, remedy)
        return None
    else:
        time = time[logged]
    return time[1:][down[1:] & ~down[:-1]].tolist()


def _doubt(levels: np.ndarray, down: np.ndarray, pedal: Pedal) -> str | None:
    """What would make a count of no press, or of one, wrong."""
    changes = np.diff(levels)
    if (changes >= 0).all() and np.count_nonzero(changes) > 1:
        return "only ever rises, like a count and unlike a pedal"
    low, high = levels.min(), levels.max()
    if low < high and down.all() == down.any() and ((levels == low) | (levels == high)).all():
        return f"switches between {low:g} and {high:g} without crossing its threshold of {pedal.threshold:g}"
    return None
