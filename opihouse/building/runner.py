"""`opihouse build`: looks whether anything has changed, and if so loads the sources and runs dbt."""

from opihouse.api import connect
from opihouse.building import freshness
from opihouse.building.edits import delete_unedited_copies
from opihouse.building.garbage import collect_rarely
from opihouse.building.state import open_work_database, take_state
from opihouse.building.summary import summarise
from opihouse.study import Study


def run_build(study: Study, *, full_refresh: bool, verbose: bool) -> None:
    """Call this once in a process of its own."""
    lock = take_state(study)
    inputs = freshness.input_fingerprint(study)
    if not full_refresh and freshness.is_up_to_date(study, inputs):
        delete_unedited_copies(study)
        with connect(study.root) as warehouse:
            print("Nothing has changed since the last build.", *summarise(warehouse), sep="\n")
    elif _build(study, full_refresh, verbose):
        freshness.note_up_to_date(study, inputs)
    lock.release()


def _build(study: Study, full_refresh: bool, verbose: bool) -> bool:
    """Says whether building again would give the same. The imports take seconds, so they wait until now."""
    collect_rarely()

    from opihouse.building.own_models import mirror_own_models
    from opihouse.building.sources import is_repeatable, load_sources, read_sources

    mirror_own_models(study)
    # Before dbt starts, so that a broken file is refused at once and in its own words.
    sources = read_sources(study, full_refresh=full_refresh)
    with open_work_database(study) as work:
        load_sources(work, study, sources)

    from opihouse.building.invocation import build_models

    options = ["--exclude-resource-type", "unit_test", *["--full-refresh"] * full_refresh]
    build_models(study, options, "all" if verbose else "messages")
    return is_repeatable(sources)
