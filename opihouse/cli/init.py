"""Start a study: write empty tables and a commented study.yml. Files that exist are left as they are."""

import argparse
from pathlib import Path

COMMAND = "init"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY", help="the study's folder, created if absent")


def run(arguments: argparse.Namespace) -> None:
    from opihouse.readers.settings_template import settings_template
    from opihouse.readers.study_tables.table_files import named_after
    from opihouse.readers.study_tables.table_specs import TABLES
    from opihouse.study import Study

    (arguments.study.expanduser() / "kinematics").mkdir(parents=True, exist_ok=True)
    study = Study.at(arguments.study)
    templates = {
        study.root / f"{name}.csv": ",".join(spec.columns) + "\n"
        for name, spec in TABLES.items()
        if not named_after(study, name)
    }
    if not study.settings_file.exists():
        templates[study.settings_file] = settings_template()
    for path, text in templates.items():
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    written = ", ".join(path.name for path in templates)
    print(f"Wrote {written} in {study.root}." if templates else f"{study.root} already has every file.")
    print("List the cases in cases.csv and put each one's log in kinematics/<case_id>.csv.")
    print("Then run `opihouse check` and `opihouse build` on the folder.")
