"""The demo study: simulated surgeons and patients, written as the files that a user would bring."""

import shutil
from pathlib import Path

import numpy as np
from filelock import FileLock

from opihouse.demo.dry_lab import add_dry_lab
from opihouse.demo.physiology import add_physiology
from opihouse.demo.prostatectomies import add_prostatectomies
from opihouse.demo.study_files import StudyFiles
from opihouse.demo.surgeons import simulate_surgeons
from opihouse.errors import OpihouseError
from opihouse.readers.settings_file import read_settings
from opihouse.study import Study

DEFAULT_SEED = 5
SETTINGS = """\
# A demo. Every surgeon, patient, movement, annotation and rating in it is simulated, from seed {seed}.
synthetic: true
"""


def create_demo(root: Path, seed: int = DEFAULT_SEED) -> None:
    """Write the demo into a new or empty folder. A demo that is already there is left as it is."""
    study = Study(root)
    if _holds_demo(study) and not (study.state / "demo-finished").exists():
        return
    study.state.mkdir(parents=True, exist_ok=True)
    draft, finished = study.state / "demo-draft", study.state / "demo-finished"
    with FileLock(study.state / "demo.lock"):
        if not _holds_demo(study) and not finished.exists():
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            _simulate(draft, seed)
            draft.rename(finished)
        if finished.exists():
            _move_in(finished, root)


def _holds_demo(study: Study) -> bool:
    """False for a new or empty folder. Anything else but a demo is the user's."""
    if not study.root.exists() or (study.root.is_dir() and not any(study.root.glob("[!.]*"))):
        return False
    if study.root.is_dir() and read_settings(study).synthetic:
        return True
    raise OpihouseError(
        f"{study.root} holds files that are not a demo's, so it was left alone. Name a new or empty folder."
    )


def _move_in(finished: Path, root: Path) -> None:
    """The next call resumes this if it is cut short. Until the last move, no build finds a case."""
    order = {"study.yml": -1, "cases.csv": 1}
    for path in sorted(finished.iterdir(), key=lambda path: order.get(path.name, 0)):
        if not (root / path.name).exists():
            path.rename(root / path.name)
    shutil.rmtree(finished)


def _simulate(root: Path, seed: int) -> None:
    # Separate streams, so that a change to one set leaves the others as they were.
    surgeons_rng, clinical_rng, dry_lab_rng = np.random.default_rng(seed).spawn(3)
    files = StudyFiles(root)
    surgeons = simulate_surgeons(surgeons_rng)
    for surgeon in surgeons:
        files.add_row(
            "surgeons",
            surgeon_id=surgeon.surgeon_id,
            expertise=surgeon.expertise,
            dominant_hand=surgeon.style.dominant_hand,
        )
    add_prostatectomies(clinical_rng, surgeons, files)
    add_dry_lab(dry_lab_rng, surgeons, files)
    files.write_tables()
    add_physiology(root, seed)
    (root / "study.yml").write_text(SETTINGS.format(seed=seed), encoding="utf-8")
