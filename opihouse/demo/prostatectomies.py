"""The 1 Hz set: anastomoses in simulated patients, modelled on the kinematics paper's cohort."""

from datetime import date, timedelta

import numpy as np
from scipy.special import expit

from opihouse.demo.motion import Style, simulate_recording
from opihouse.demo.study_files import StudyFiles, drop_out
from opihouse.demo.surgeons import Surgeon

FIRST_DAY = date(2020, 12, 7)
WEEKS = 155
LEAKS = 5


def add_prostatectomies(rng: np.random.Generator, surgeons: list[Surgeon], files: StudyFiles) -> None:
    schedule = [surgeon for surgeon in surgeons for _ in range(surgeon.case_count)]
    schedule = [schedule[index] for index in rng.permutation(len(schedule))]
    weeks = np.sort(rng.choice(WEEKS, len(schedule), replace=False))
    styles = [
        surgeon.style_at(rng, schedule[:index].count(surgeon)) for index, surgeon in enumerate(schedule)
    ]
    leak_risk = np.exp([-3 * style.skill for style in styles])
    leaks = rng.choice(len(schedule), LEAKS, replace=False, p=leak_risk / leak_risk.sum())
    for index, (surgeon, style) in enumerate(zip(schedule, styles, strict=True)):
        case_id = f"P{index + 1:03}"
        prostate_size = rng.lognormal(0, 0.35)
        age_years = round(rng.normal(69, 5.5))
        files.add_row(
            "cases",
            case_id=case_id,
            surgeon_id=surgeon.surgeon_id,
            procedure="prostatectomy",
            platform="simulated_1hz",
            performed_on=FIRST_DAY + timedelta(weeks=int(weeks[index]), days=int(rng.integers(5))),
            age_years=age_years,
            bmi_kg_m2=round(rng.normal(24, 2.8), 1),
            psa_ng_ml=round(rng.lognormal(np.log(8), 0.5), 1),
            prostate_volume_ml=round(32 * prostate_size),
            nerve_sparing="yes" if rng.random() < 0.45 else "no",
        )
        minutes = (
            105 * np.exp(-1.15 * style.skill) * surgeon.pace * prostate_size**0.2 * rng.lognormal(0, 0.2)
        )
        _add_anastomosis(rng, case_id, style, round(60 * minutes), files)
        # One draw serves both follow-ups, so that nobody loses continence between them.
        chance, continence = rng.random(), 2 * style.skill - 0.04 * (age_years - 69)
        files.add_row(
            "outcomes",
            case_id=case_id,
            blood_loss_ml=int(
                round(rng.lognormal(np.log(100), 0.9) * prostate_size * (minutes / 50) ** 0.7, -1)
            ),
            console_time_min=round(minutes + (60 + 2.5 * minutes) * rng.lognormal(0, 0.27)),
            anastomotic_leak="yes" if index in leaks else "no",
            continent_3_months="yes" if chance < expit(continence - 1.8) else "no",
            continent_6_months="yes" if chance < expit(continence - 1.0) else "no",
        )


def _add_anastomosis(
    rng: np.random.Generator, case_id: str, style: Style, duration_s: int, files: StudyFiles
) -> None:
    before_s, after_s = rng.integers(20, 90, 2).tolist()
    columns = simulate_recording(rng, before_s + duration_s + after_s, 1, style, instruments=False)
    if rng.random() < 0.1:
        drop_out(rng, columns, str(rng.choice(["left", "right"])), int(rng.integers(1, 4)))
    files.write_recording(case_id, columns)
    files.add_row(
        "annotations", case_id=case_id, step="anastomosis", start_s=before_s, stop_s=before_s + duration_s
    )
