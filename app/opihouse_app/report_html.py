"""The report card as HTML: pieces for the Surgeon page, and a whole file that needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import jinja2

from opihouse.errors import OpihouseError
from opihouse_app import wording
from opihouse_app.queries import catalogue, holds, report_card
from opihouse_app.warehouse import Row, Warehouse, distinct, having
from opihouse_udfs.statistics.lc_cusum import HORIZON_CASES

# A percentage of these means nothing.
LOGARITHMS = ("left_ldlj", "right_ldlj")
PATTERNS = {
    "progressive_adapter": "Improving with practice (a progressive adapter).",
    "immediate_transfer": "Level from the start (immediate transfer).",
    "declining": "Getting worse.",
    "changing": "Changing, though this does not show whether for the better.",
    "no_clear_change": "No clear change.",
    "too_few_cases": "Too few cases to name a pattern.",
    "order_unknown": "The order of the cases is unknown: give them a performed_on date or a case_order.",
}


@dataclass(frozen=True)
class Scale:
    """Places values between two positions, with a margin at each end."""

    low: float
    high: float
    start: float
    stop: float

    @classmethod
    def of(cls, values: Sequence[float | None], start: float, stop: float) -> "Scale":
        present = [value for value in values if value is not None]
        return cls(min(present), max(present), start, stop)

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(self.start + (0.04 + 0.92 * share) * (self.stop - self.start), 2)


def standing_in_words(line: Row) -> str:
    side = "better" if line["better_than"] >= 50 else "worse"
    share = line[f"{side}_than_percent"]
    if share == 0:
        place = "the same as every reference case"
    elif share == 100:
        place = f"{side} than every reference case"
    else:
        place = f"{side} than {min(max(round(share), 1), 99)}% of reference cases"
    value, typical = (wording.quantity(line[name], line) for name in ("value", "median"))
    return f"{value} against a typical {typical}: {place}."


def learning_in_words(summary: Row) -> str:
    sentences = [PATTERNS[summary["pattern"]]]
    if (change := summary["change_percent"]) is not None and summary["metric"] not in LOGARITHMS:
        ends, direction = summary["window_cases"], "higher" if change > 0 else "lower"
        sentences.append(
            f"The last {ends} cases average {abs(change):.0f}% {direction} than the first {ends}."
        )
    if summary["proficient_at_case"] is not None:
        sentences.append(f"LC-CUSUM signalled proficiency at case {summary['proficient_at_case']}.")
    elif summary["target"] is not None and summary["cases"]:
        sentences.append("LC-CUSUM has not signalled proficiency.")
    if summary["target"] is not None and summary["cases"]:
        sentences.append(
            f"Against this target it signals about {summary['lc_cusum_power']:.0%} of proficient surgeons "
            f"within {HORIZON_CASES} cases, and {summary['lc_cusum_false_signal_rate']:.0%} of those still "
            "learning."
        )
    for count, why in (("undated_cases", "without a date"), ("other_rate_cases", "recorded at another rate")):
        if summary[count] and summary["cases"]:
            sentences.append(f"The curve leaves out {wording.count(summary[count], 'case')} {why}.")
    return " ".join(sentences)


def is_on_target(line: Row) -> bool:
    return 2 * line["met"] > line["recent_cases"]


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("opihouse_app"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"wording": wording, "Scale": Scale}
TEMPLATES.filters |= {"standing": standing_in_words, "learning": learning_in_words}
TEMPLATES.tests["on_target"] = is_on_target


def piece(name: str, *arguments: Any) -> str:
    """One of the macros of `report_card.html`."""
    return str(getattr(TEMPLATES.get_template("report_card.html").module, name)(*arguments))


def render_report(warehouse: Warehouse, surgeon_id: str, profile: str | None = None) -> str:
    """Cards for each of the surgeon's procedures, with the motion features of only one profile.

    That is `profile` where the procedure has it, and otherwise the one that covers the most of its cases.
    """
    known = {row["surgeon_id"]: row for row in report_card.surgeons(warehouse)}
    if surgeon_id not in known:
        choice = (
            f"These have some: {', '.join(known)}." if known else "No case has both a surgeon and metrics."
        )
        raise OpihouseError(f"There are no measured cases of surgeon {surgeon_id!r}. {choice}")
    labels = catalogue.profile_labels(warehouse)
    if profile not in (None, *labels):
        raise OpihouseError(f"There is no profile {profile!r}. There are: {', '.join(labels)}.")
    strata = catalogue.strata(warehouse, surgeon_id)
    fixed = [catalogue.OPI_PROFILE, *catalogue.OTHER_PROFILES]
    sections: list[Row] = []
    for procedure in distinct(strata, "procedure"):
        profiles = distinct(having(strata, procedure=procedure), "profile")
        motion = [name for name in (profile, *profiles) if name in profiles and name not in fixed]
        for name in [*motion[:1], *(name for name in fixed if name in profiles)]:
            card = report_card.card(warehouse, surgeon_id, procedure, name)
            key = {"surgeon_id": surgeon_id, "procedure": procedure, "profile": name}
            curves = [
                (
                    line,
                    *report_card.learning_curve(warehouse, step=line["step"], metric=line["metric"], **key),
                )
                for line in card.notable
            ]
            facts = report_card.career(warehouse, surgeon_id, procedure)
            sections.append({"card": card, "measures": labels[name], "facts": facts, "curves": curves})
    return TEMPLATES.get_template("report.html").render(
        surgeon=known[surgeon_id],
        sections=sections,
        holds=having(holds.holds(warehouse), surgeon_id=surgeon_id),
        definitions=sorted(
            {(line["label"], line["definition"]) for s in sections for line in s["card"].lines}
        ),
        recent=report_card.recent_cases(warehouse),
        is_synthetic=warehouse.is_synthetic,
        today=date.today(),
    )
