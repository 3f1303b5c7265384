"""Runs the validation and prints its main results."""

from opihouse.api import build, connect, rebuild_if_outdated
from opihouse.exports import print_query
from opihouse.quoting import sql_text
from opihouse.study import Study
from opihouse.validation.boundary_draws import draw_study
from opihouse.validation.stored_runs import ValidationOptions, latest_steps, write_run

SUMMARY = """
select
    {keys},
    sum(steps)::bigint as {unit},
    round(weighted_avg(hard_biased_pct, steps), 1) as "biased: hard",
    round(weighted_avg(expected_biased_pct, steps), 1) as "biased: expected",
    round(weighted_avg(hard_more_variable_pct, steps), 1) as "more variable: hard",
    round(weighted_avg(expected_more_variable_pct, steps), 1) as "more variable: expected"
from fct_opi_validation
where run_id = {run_id}
group by all
order by all
"""


def validate(study: Study, options: ValidationOptions | None = None) -> str:
    """Store a run of a built study and return its id. The next build puts it in the warehouse."""
    options = options or ValidationOptions()
    rebuild_if_outdated(study.root)
    return write_run(study, options, draw_study(study, options))


def print_validation(study: Study, run_id: str, *, by_sigma: bool = False) -> None:
    print("\nPercentage of steps with a significant bias or larger variance when boundaries are resampled:")
    keys, unit = ("true_sigma_s, assumed_sigma_s", "comparisons") if by_sigma else ("procedure, opi", "steps")
    with connect(study.root) as connection:
        print_query(connection, SUMMARY.format(keys=keys, unit=unit, run_id=sql_text(run_id)), "table")


def print_outdated(study: Study, run_id: str) -> None:
    """A run reads the last build, and the next one drops its steps that have been edited since."""
    stored = latest_steps(study)["run_id"].to_pylist().count(run_id)
    with connect(study.root) as connection:
        query = "select count(*) from fct_opi_validation_steps where run_id = ?"
        [(kept,)] = connection.execute(query, [run_id]).fetchall()
    if kept < stored:
        print(
            f"{stored - kept} of {stored} results are left out, because the study changed after it was "
            "last built. Run this command again to include them."
        )


def validate_and_report(study: Study, options: ValidationOptions) -> None:
    run_id = validate(study, options)
    build(study.root, quiet=True)
    print_validation(study, run_id, by_sigma=len(options.sigmas_s) > 1)
    print(
        f"Run {run_id} is in fct_opi_validation and fct_opi_validation_steps, as design '{options.design}'."
    )
    print_outdated(study, run_id)
