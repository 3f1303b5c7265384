"""Pairs each hand's metrics with the other's, so that left-handers can be set beside right-handers."""

EVENT_ENDINGS = ("_count", "_per_min")  # An event's name may begin with a side, and is no hand's.
OPPOSITES = {"left_": "right_", "right_": "left_", "tool_left_": "tool_right_", "tool_right_": "tool_left_"}


def other_side(metric: str) -> str:
    """The same metric of the other hand or instrument. The SQL macro of this name must agree.

    >>> [other_side(name) for name in ("left_speed_cv", "tool_right_movements", "left_pedal_count")]
    ['right_speed_cv', 'tool_left_movements', 'left_pedal_count']
    """
    for side, opposite in OPPOSITES.items():
        if metric.startswith(side) and not metric.endswith(EVENT_ENDINGS):
            return opposite + metric.removeprefix(side)
    return metric
