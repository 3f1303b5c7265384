"""What every page has: the navigation, the study's name and whether it is synthetic."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import streamlit as st

from opihouse.errors import OpihouseError
from opihouse.study import Study
from opihouse_app import charts, ui
from opihouse_app.views import annotations, case, cohorts, data, eeg_and_gaze, models, outcomes, surgeon
from opihouse_app.warehouse import Warehouse, open_warehouse

ASSETS = Path(__file__).parent / "templates"

PAGES = {
    "cohorts": ("Cohort comparison", cohorts.show),
    "surgeon": ("Surgeon", surgeon.show),
    "case": ("Case", case.show),
    "annotations": ("Annotations", annotations.show),
    "outcomes": ("Outcomes and ratings", outcomes.show),
    "models": ("Models", models.show),
    "physiology": ("EEG and gaze", eeg_and_gaze.show),
    "data": ("Data", data.show),
}


def show(study: Study) -> None:
    st.set_page_config(layout="wide", page_icon=str(ASSETS / "icon.svg"))
    st.html(ASSETS / "explorer.css")
    st.html(ASSETS / "report_card.css")
    pages = {
        path: st.Page(
            partial(_draw, study, title, view), title=title, url_path=path, default=path == "cohorts"
        )
        for path, (title, view) in PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="top")
    if request := st.session_state.pop(ui.GO_TO, None):
        st.switch_page(pages[request[0]], query_params=request[1])
    page.run()
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        ui.caption("The arrow above a chart saves it as", width="content")
        st.segmented_control(
            "Image format",
            list(charts.RENDERERS),
            default="PNG",
            required=True,
            key=charts.IMAGE_FORMAT,
            bind="query-params",
            label_visibility="collapsed",
        )


def _draw(study: Study, title: str, view: Callable[[Warehouse], None]) -> None:
    try:
        with open_warehouse(study) as warehouse, suppress(ui.NothingMoreToShowError):
            st.session_state[ui.SYNTHETIC] = warehouse.is_synthetic
            ui.page_header(title, study.root.name)
            view(warehouse)
    except OpihouseError as error:
        ui.note(str(error), "warning")
