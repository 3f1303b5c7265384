"""What a build tells the user at its end."""

from duckdb import DuckDBPyConnection

from opihouse.building.context import Build

MOST_LINES = 10

CASES_LEFT_OUT = """
select left_out_reason, count(*), array_to_string(list(case_id order by case_id)[:3], ', ')
from dim_cases where left_out_reason is not null
group by all order by 2 desc, 1
"""
SEGMENTS_LEFT_OUT = """
select profile, reason, count(*) from fct_feature_exclusions
semi join (from dim_cases where left_out_reason is null) using (case_id)
group by all order by all
"""
ISSUES = """
select severity, concat(file, ', line ' || line, ': ', message) from fct_data_issues
order by list_position(['error', 'warning', 'info'], severity), file, line
"""


def summarise(cursor: DuckDBPyConnection, build: Build) -> str:
    [(cases, built)] = cursor.execute(
        "select count(*), countif(left_out_reason is null) from dim_cases"
    ).fetchall()
    kind = "the SYNTHETIC study's warehouse" if build.settings.synthetic else "the warehouse"
    lines = [f"Published {kind}: {build.study.warehouse}", f"Cases built: {built or 0} of {cases}."]
    lines += [
        f"  {count} left out ({examples}{', ...' if count > 3 else ''}): {reason}"
        for reason, count, examples in cursor.execute(CASES_LEFT_OUT).fetchall()
    ]
    if segments := cursor.execute(SEGMENTS_LEFT_OUT).fetchall():
        lines.append("Segments left out of a profile (see fct_feature_exclusions):")
        lines += [f"  {count} of {profile}: {reason}" for profile, reason, count in segments]
    issues = cursor.execute(ISSUES).fetchall()
    lines.append(f"Data issues: {len(issues)} (see fct_data_issues)." if issues else "No data issues.")
    lines += [f"  {severity}: {text}" for severity, text in issues[:MOST_LINES]]
    if len(issues) > MOST_LINES:
        lines.append(f"  ... and {len(issues) - MOST_LINES} more.")
    return "\n".join(lines)
