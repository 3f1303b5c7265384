"""The demo's simulated surgeons, and how they learn."""

from dataclasses import dataclass, replace

import numpy as np

from opihouse.demo.motion import Style

# As unbalanced as the kinematics paper's cohort: 68 cases by proctors and 30 by others.
PROCTOR_CASES = (18, 14, 9, 7, 6, 5, 4, 3, 2)
NON_PROCTOR_CASES = (16, 4, 3, 2, 2, 2, 1)
LEFT_HANDED = ("S05", "S12")
LEARNING_CASES = 6  # the time constant of a learning curve


@dataclass(frozen=True)
class Surgeon:
    surgeon_id: str
    expertise: str
    case_count: int
    style: Style
    """With the skill of the first case."""
    gain: float
    """The skill that practice will add."""
    pace: float
    """Scales the time that a task takes, whatever the skill."""

    def style_at(self, rng: np.random.Generator, earlier_cases: int) -> Style:
        """The surgeon's style on one day, after some practice."""
        learnt = self.gain * (1 - np.exp(-earlier_cases / LEARNING_CASES))
        tempo, reach, fidget, hesitancy = rng.lognormal(0, [0.05, 0.06, 0.15, 0.3])
        return replace(
            self.style,
            skill=float(np.clip(self.style.skill + learnt + rng.normal(0, 0.05), 0, 1)),
            tempo=self.style.tempo * tempo,
            reach=self.style.reach * reach,
            fidget=self.style.fidget * fidget,
            hesitancy=self.style.hesitancy * hesitancy,
        )


def simulate_surgeons(rng: np.random.Generator) -> list[Surgeon]:
    surgeons = []
    for index, case_count in enumerate(PROCTOR_CASES + NON_PROCTOR_CASES):
        surgeon_id = f"S{index + 1:02}"
        is_proctor = index < len(PROCTOR_CASES)
        style = Style(
            skill=rng.normal(0.7 if is_proctor else 0.32, 0.1),
            tempo=rng.lognormal(0, 0.06),
            reach=rng.lognormal(0, 0.12),
            fidget=rng.lognormal(0, 0.12),
            hesitancy=rng.lognormal(0, 0.3),
            coupling=rng.lognormal(0, 0.15),
            tremor_mm=rng.lognormal(np.log(0.06), 0.3),
            tremor_hz=rng.uniform(8, 11),
            separation_mm=rng.normal(170, 18),
            dominant_hand="left" if surgeon_id in LEFT_HANDED else "right",
        )
        expertise = "proctor" if is_proctor else "non-proctor"
        gain, pace = rng.uniform(0.04, 0.14), rng.lognormal(0, 0.08)
        surgeons.append(Surgeon(surgeon_id, expertise, case_count, style, gain, pace))
    # The paper's two patterns: one proctor adapts to the platform case by case, the other at once.
    for index, (skill, gain) in enumerate([(0.45, 0.45), (0.78, 0.0)]):
        surgeons[index] = replace(
            surgeons[index], style=replace(surgeons[index].style, skill=skill), gain=gain
        )
    return surgeons
