"""A surgeon's recent cases against the reference. Nothing here holds another surgeon's name."""

from dataclasses import dataclass
from functools import lru_cache

from opihouse.quoting import sql_text
from opihouse_app import wording
from opihouse_app.queries import catalogue
from opihouse_app.warehouse import Row, Warehouse, defined, grouped, having

HIGHLIGHTS = 3


@dataclass(frozen=True)
class Card:
    """`lines` has a row per step and metric: its benchmark, its entry in the
    catalogue, and the recent cases' median `value` and `percentile`, and how many `met` the target.

    Of the many features and OPIs, only those with a better direction are on a card.
    """

    surgeon_id: str
    procedure: str | None
    profile: str
    lines: list[Row]

    @property
    def steps(self) -> dict[str, list[Row]]:
        return grouped(self.lines, "step")

    @property
    def reported_steps(self) -> dict[str, list[Row]]:
        """The whole recording counts still time, so it shows only with a stated target or by itself.

        A card that judges nothing, such as that of the EEG, keeps to the procedure's main step.
        """
        steps = self.steps
        if not defined(self.lines, "better"):
            return dict(list(steps.items())[:1])
        if len(steps) > 1 and not defined(steps.get(catalogue.WHOLE, []), "target"):
            steps.pop(catalogue.WHOLE, None)
        return steps

    @property
    def ranked(self) -> list[Row]:
        """Best first. Beyond the reference's extremes, the further from its median is the more extreme."""

        def standing(line: Row) -> tuple[float, float]:
            distance = (line["value"] - line["median"]) / (line["reference_sd"] or 1)
            return line["better_than"], distance if line["better"] == "higher" else -distance

        # Where there is no target, there is no praise or blame either.
        return sorted(defined(self.lines, "better_than", "target"), key=standing, reverse=True)

    @property
    def strongest(self) -> list[Row]:
        """Those ahead of the reference's median, or else the closest to it."""
        better_half = self.ranked[: (len(self.ranked) + 1) // 2]
        return _varied([line for line in better_half if line["better_than"] >= 50] or better_half)

    @property
    def weakest(self) -> list[Row]:
        """Those behind it, or else the least far ahead."""
        worse_half = self.ranked[(len(self.ranked) + 1) // 2 :][::-1]
        return _varied([line for line in worse_half if line["better_than"] < 50] or worse_half)

    @property
    def notable(self) -> list[Row]:
        """The weakest and the strongest, each metric once. With no reference, the first few."""
        weakest = self.weakest
        others = [line for line in self.strongest if not having(weakest, metric=line["metric"])]
        return weakest + others or _varied(self.lines)


def _varied(lines: list[Row]) -> list[Row]:
    """The first few, with each metric once, since one weakness tends to show in every step."""
    return [same[0] for same in grouped(lines, "label").values()][:HIGHLIGHTS]


def recent_cases(warehouse: Warehouse) -> int:
    return catalogue.settings(warehouse)["statistics"]["learning"]["window_cases"]


def surgeons(warehouse: Warehouse) -> list[Row]:
    """Those with metrics or holds, at the level of their latest case."""
    return warehouse.rows("""
        select
            surgeon_id,
            first(expertise order by recency) as expertise,
            any_value(is_reference order by recency) as is_reference,
            count(*) as cases
        from (
            select *, row_number() over (order by performed_on desc, case_order desc, case_id) as recency
            from (select case_id, surgeon_id, expertise, performed_on, case_order from dim_cases)
            left join (select distinct case_id, is_reference, true as is_measured from fct_case_metrics_wide)
                using (case_id)
        )
        where surgeon_id is not null and (is_measured or case_id in (select case_id from fct_holds))
        group by surgeon_id
        order by surgeon_id
    """)


def career(warehouse: Warehouse, surgeon_id: str, procedure: str | None) -> dict[str, str]:
    cases = warehouse.table("dim_cases", surgeon_id=surgeon_id, procedure=procedure)
    days = sorted(case["performed_on"] for case in defined(cases, "performed_on"))
    facts = {"Cases": str(len(cases))}
    if days:
        facts["Period"] = f"{days[0]:%b %Y} to {days[-1]:%b %Y}"
    query = """
        select max(undated_cases) from fct_learning_summaries
        where surgeon_id = ? and procedure is not distinct from ? and cases > 0
    """
    if undated := warehouse.column(query, surgeon_id, procedure)[0]:
        facts["Left out for lack of a date"] = str(undated)
    if hand := cases[0]["dominant_hand"]:
        facts["Dominant hand"] = wording.words(hand)
    return facts


def card(warehouse: Warehouse, surgeon_id: str, procedure: str | None, profile: str) -> Card:
    standings = _standings(warehouse, procedure, profile).get(surgeon_id, [])
    found = warehouse.table("fct_benchmarks", procedure=procedure, profile=profile, surgeon_id=surgeon_id)
    benchmarks = {(row["step"], row["metric"]): row for row in found}
    metrics = catalogue.metrics(warehouse)
    lines = []
    for row in standings:
        line = {key: metrics[row["metric"]][key] for key in ("label", "unit", "definition")}
        line |= benchmarks[row["step"], row["metric"]] | row
        # For ranking, a tie counts half.
        beats, beaten = line["better_than_percent"], line["worse_than_percent"]
        line["better_than"] = None if beats is None else 50 + (beats - beaten) / 2
        if line["better"] or metrics[row["metric"]]["kind"] not in ("feature", "opi"):
            lines.append(line)
    steps = [row["step"] for row in having(catalogue.strata(warehouse, surgeon_id), procedure=procedure)]
    lines.sort(key=lambda line: (steps.index(line["step"]), line["label"]))
    return Card(surgeon_id, procedure, profile, lines)


@lru_cache(maxsize=16)
def _standings(warehouse: Warehouse, procedure: str | None, profile: str) -> dict[str, list[Row]]:
    """For all surgeons at once, since a percentile costs a pass over everyone's cases."""
    shown = warehouse.column("""
        select metric from fct_benchmarks where better is not null
        union select name from dim_metrics where kind not in ('feature', 'opi')
    """)
    in_scope = f"procedure {'is null' if procedure is None else f'= {sql_text(procedure)}'} and profile = $1"
    rows = warehouse.rows(
        f"""
        with recent as (
            select case_id, step
            from (
                from fct_case_metrics_wide
                where {in_scope}
                -- Cases of unknown order tie, so all of them count.
                qualify rank() over (partition by surgeon_id, step order by case_number desc nulls last) <= $2
            )
        )
        select
            surgeon_id, step, metric, count(*) as recent_cases,
            median(value) as value, median(percentile) as percentile, count(*) filter (meets_target) as met,
            median(better_than_percent) as better_than_percent,
            median(worse_than_percent) as worse_than_percent
        from fct_proficiency inner join recent using (case_id, step)
        where {in_scope} and is_like_rate and metric in ({", ".join(map(sql_text, ["", *shown]))})
        group by all
        """,
        profile,
        recent_cases(warehouse),
    )
    return grouped(rows, "surgeon_id")


def learning_curve(warehouse: Warehouse, **key: str | None) -> tuple[list[Row], Row, Row]:
    """The points, summary and benchmark of a `surgeon_id, procedure, step, profile, metric`."""
    points = sorted(warehouse.table("fct_learning_curves", **key), key=lambda point: point["case_number"])
    [summary], [benchmark] = (
        warehouse.table(mart, **key) for mart in ("fct_learning_summaries", "fct_benchmarks")
    )
    return points, summary, benchmark
