"""What a build tells the user at its end."""

from duckdb import DuckDBPyConnection

MOST_LINES = 10

CASES_LEFT_OUT = """
select left_out_reason, count(*), array_to_string(list(case_id order by case_id)[:3], ', ')
from dim_cases where left_out_reason is not null
group by all order by 2 desc, 1
"""
SEGMENTS_LEFT_OUT = """
select profile, reason, count(*) from fct_feature_exclusions
semi join fct_recordings using (case_id)
group by all order by all
"""
ISSUES = """
select severity, concat(file, ', line ' || line, ': ', message) from fct_data_issues
order by list_position(['error', 'warning', 'info'], severity), file, line
"""
HOLDS = """
select
    case_id, coalesce(array_to_string(metrics, ', '), string_agg(step, ', ' order by step), 'every value'),
    reason, remedy
from fct_holds
group by case_id, metrics, reason, remedy order by all
"""


def held_lines(cursor: DuckDBPyConnection, most_lines: int | None = None) -> list[str]:
    holds = cursor.execute(HOLDS).fetchall()
    if not holds:
        return ["Nothing is held."]
    lines = [
        f"Cases with values held out of every verdict: {len({hold[0] for hold in holds})} (see fct_holds)."
    ]
    lines += [f"  held: {case_id} ({what}): {reason} {remedy}" for case_id, what, reason, remedy in holds]
    return _shortened(lines, most_lines or len(holds))


def _shortened(lines: list[str], most_lines: int) -> list[str]:
    """The heading, and the first of the lines under it."""
    more = len(lines) - 1 - most_lines
    return [*lines[: most_lines + 1], f"  ... and {more} more."] if more > 0 else lines


def summarise(cursor: DuckDBPyConnection) -> list[str]:
    [(cases, built)] = cursor.execute(
        "select count(*), countif(left_out_reason is null) from dim_cases"
    ).fetchall()
    lines = (
        ["This study is SYNTHETIC."] if cursor.execute("from dim_study where is_synthetic").fetchall() else []
    )
    lines.append(f"Cases built: {built or 0} of {cases}.")
    lines += [
        f"  {count} left out ({examples}{', ...' if count > 3 else ''}): {reason}"
        for reason, count, examples in cursor.execute(CASES_LEFT_OUT).fetchall()
    ]
    if segments := cursor.execute(SEGMENTS_LEFT_OUT).fetchall():
        lines.append("Segments left out of a profile (see fct_feature_exclusions):")
        lines += [f"  {count} of {profile}: {reason}" for profile, reason, count in segments]
    issues = cursor.execute(ISSUES).fetchall()
    heading = f"Data issues: {len(issues)} (see fct_data_issues)." if issues else "No data issues."
    lines += _shortened([heading, *(f"  {severity}: {text}" for severity, text in issues)], MOST_LINES)
    return lines + held_lines(cursor, MOST_LINES)
