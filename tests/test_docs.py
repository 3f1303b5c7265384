"""The manual, and the descriptions in the warehouse, against the product."""

import re
from pathlib import Path

import pytest
import yaml

from docs.write_metrics import page
from opihouse.cli import main
from tests.studies import query

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
RECIPES = re.findall(r"```sql\n(.*?)```", (CHECKOUT / "docs" / "sql.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("recipe", RECIPES, ids=range(len(RECIPES)))
def test_each_recipe_gives_rows(demo_study, recipe, capsys):
    assert main(["sql", str(demo_study), recipe, "--format", "csv"]) == 0
    assert len(capsys.readouterr().out.splitlines()) > 1


def test_the_metrics_page_follows_the_catalogue():
    assert (CHECKOUT / "docs" / "metrics.md").read_text(encoding="utf-8") == page()


@pytest.mark.parametrize("document", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(document):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", document.read_text(encoding="utf-8")
    ):
        target = document.parent / path if path else document
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_every_table_and_column_is_described(demo_study):
    undescribed = """
        select table_name, column_name from duckdb_columns() where not internal and coalesce(comment, '') = ''
        union all
        select name, null from (
            select table_name as name, comment from duckdb_tables()
            union all select view_name, comment from duckdb_views() where not internal
        )
        where coalesce(comment, '') not like 'One row%'
    """
    assert query(demo_study, undescribed).to_numpy().tolist() == []


def test_the_catalogue_covers_every_feature_and_opi(demo_study):
    features = query(
        demo_study, "select * exclude (observed_fraction) from fct_kinematic_features limit 0"
    ).columns[5:]
    opis = query(demo_study, "select distinct opi from fct_opis").opi
    catalogue = set(
        query(demo_study, "select kind, name from dim_metrics").itertuples(index=False, name=None)
    )
    assert catalogue >= {("feature", name) for name in features} | {("opi", name) for name in opis}


def test_every_mart_has_a_contract_and_a_test():
    for model in (CHECKOUT / "models" / "marts").rglob("*.sql"):
        [entry] = yaml.safe_load(model.with_suffix(".yml").read_text(encoding="utf-8"))["models"]
        is_enforced = entry["config"].get("contract", {}).get("enforced", False)
        # No contract can list the columns that depend on the study.
        assert is_enforced != ("other_columns" in entry["config"].get("meta", {})), model.name
        # A test of these views would read every sample, or every metric, again at each build.
        assert ("data_tests" in entry) != (model.stem in {"fct_samples", "fct_trainable_values"}), model.name
