"""What is kept out of verdicts, and why."""

from opihouse_app import wording
from opihouse_app.warehouse import Row, Warehouse


def holds(warehouse: Warehouse) -> list[Row]:
    """One row per case and reason, with what it holds in words."""
    rows = warehouse.rows("""
        select
            case_id, surgeon_id, procedure, reason, remedy,
            list(step order by step) filter (step is not null) as steps, any_value(metrics) as metrics
        from fct_holds inner join (select case_id, surgeon_id, procedure from dim_cases) using (case_id)
        group by all
        order by all
    """)
    return [row | {"held": _held(row)} for row in rows]


def _held(hold: Row) -> str:
    names = hold["metrics"] or hold["steps"]
    return (
        ", ".join(wording.in_sentence(wording.words(name)) for name in names)
        if names
        else "every measured value"
    )


def in_words(hold: Row) -> str:
    return f"Held in {hold['case_id']}: {hold['held']}. {hold['reason']}\n{hold['remedy']}"
