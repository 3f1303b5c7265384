"""Writes docs/metrics.md from the seeds of the metric catalogue: `python docs/write_metrics.py`."""

import csv
from pathlib import Path

from opihouse.settings.opis import Movements

DOCS = Path(__file__).parent
INTRODUCTION = """\
# Metrics

`dim_metrics` holds this catalogue for a study's own instruments, events and settings, with its
[ratings and own metrics](own-metrics.md). The speeds and windows below are the defaults.
"Better" is given only where one direction is accepted as more skilled. A metric that depends on the
recording's rate is compared only
among [like recordings](learning-curves.md#like-recordings). For a feature, that is so in a profile that
lets motion above the given frequency through: `paper` keeps up to 0.5 Hz, and `fine` up to 6 Hz.
This page is written from `seeds/` by `python docs/write_metrics.py`.
"""
SECTIONS = {
    "feature_metrics": "## Kinematic features\n\nSee [features](features.md) for profiles and gaps.",
    "opi_metrics": "## OPIs\n\nSee [OPIs](opis.md) for hard and expected values.",
    "physiology_metrics": "## EEG and gaze\n\nA `*` is a [region and a band](eeg-and-gaze.md).",
}


def rate_dependence(row: dict[str, str]) -> str:
    if above_hz := row.get("rate_dependent_above_hz"):
        return f"above {above_hz} Hz"
    return "yes" if row.get("is_rate_dependent") == "true" else ""


def seed(name: str) -> list[dict[str, str]]:
    with (DOCS.parent / "seeds" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def default_settings() -> dict[str, str]:
    """Those that a definition may name in braces. The built-in profiles agree on them."""
    return seed("profiles")[0] | {name: f"{value:g}" for name, value in Movements()}


def page() -> str:
    lines = [INTRODUCTION]
    for catalogue, heading in SECTIONS.items():
        lines += [
            heading,
            "",
            "| Name | Unit | Better | Depends on the rate | Definition | Source |",
            "|---" * 6 + "|",
        ]
        for row in seed(catalogue):
            name = f"{{left,right}}_{row['name']}" if row.get("per_hand") == "true" else row["name"]
            cells = [
                f"`{name}`",
                row["unit"],
                row.get("better", ""),
                rate_dependence(row),
                row["definition"].format_map(default_settings()),
                row.get("source", "opihouse"),
            ]
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    (DOCS / "metrics.md").write_text(page(), encoding="utf-8")
