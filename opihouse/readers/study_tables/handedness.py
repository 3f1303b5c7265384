"""A surgeon's dominant hand, whether `surgeons` or `cases` gives it."""

import polars as pl

from opihouse.errors import DataIssue
from opihouse.readers.names import quoted

HANDS = {
    **dict.fromkeys(("l", "lh", "left", "left_hand", "left_handed", "links", "左", "左利き"), "left"),
    **dict.fromkeys(("r", "rh", "right", "right_hand", "right_handed", "rechts", "右", "右利き"), "right"),
}


def move_hands_to_surgeons(
    cases: pl.DataFrame, surgeons: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, list[DataIssue]]:
    """Both tables, with `dominant_hand` in surgeons alone. A surgeon who is given both hands gets neither."""
    if "dominant_hand" not in cases:
        return cases, surgeons, []
    columns = ["surgeon_id", "dominant_hand", "source_file", "source_line"]
    stated = (
        pl.concat([surgeons[columns], cases[columns]])
        .drop_nulls()
        .unique(columns[:2], keep="first", maintain_order=True)
    )
    issues = [
        DataIssue(
            "warning",
            file,
            f"{quoted(surgeon)} is {hand}-handed here but not elsewhere, so dominant_hand is left empty.",
            "Correct one of them.",
            line,
        )
        for surgeon, hand, file, line in stated.filter(~pl.col("surgeon_id").is_first_distinct()).rows()
    ]
    agreed = stated.filter(pl.col("surgeon_id").is_unique())[columns[:2]]
    merged = surgeons.drop("dominant_hand").join(
        agreed, "surgeon_id", "full", coalesce=True, maintain_order="left_right"
    )
    return cases.drop("dominant_hand"), merged[surgeons.columns], issues
