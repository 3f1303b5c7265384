import re
import socket

import pytest
from streamlit import config, net_util
from streamlit.web import bootstrap
from streamlit.web.server import server_util

from opihouse.cli import main
from opihouse_app import server
from tests.studies import query


def test_a_report_stands_alone_and_names_nobody_else(demo_study, tmp_path):
    output = tmp_path / "new folder" / "card.html"
    assert main(["report", str(demo_study), "--surgeon", "S10", "--output", str(output)]) == 0

    html = output.read_text()
    text = re.sub(r"<svg.*?</svg>", "", html, flags=re.DOTALL)
    assert set(re.findall(r"\b[SPD]\d{2,3}\b", text)) == {"S10"}
    assert not re.search(r"<script|<link|<img|src=|href=|url\(|@import", html)
    assert "Synthetic data" in html
    assert "LC-CUSUM" in html
    for step in query(demo_study, "select distinct step from fct_case_metrics where surgeon_id = 'S10'").step:
        assert (f"<h3>{step.replace('_', ' ').capitalize()}</h3>" in html) == (step != "whole_recording")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--surgeon", "s99"], "These have some: S01, S02"),
        (["--surgeon", "S01", "--profile", "coarse"], "There are: paper, fine"),
        (["--surgeon", "S01", "--output", "cases.csv"], "must end in .html"),
    ],
)
def test_report_explains_bad_arguments(demo_study, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(["report", str(demo_study), *arguments]) == 1
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_app_explains_an_unbuilt_study_and_a_busy_port(demo_study, tmp_path, capsys):
    assert main(["app", str(tmp_path)]) == 1
    assert "opihouse build" in capsys.readouterr().err
    with socket.create_server(("localhost", 0)) as busy:
        assert main(["app", str(demo_study), "--port", str(busy.getsockname()[1])]) == 1
    assert "Choose another --host or --port" in capsys.readouterr().err


def test_the_server_is_private_whatever_the_users_streamlit_settings(demo_study, tmp_path, monkeypatch):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text(
        "server.address = '0.0.0.0'\nserver.enableCORS = false\nbrowser.gatherUsageStats = true"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bootstrap, "run", lambda *_: None)
    monkeypatch.setattr(server, "_announce", lambda *_: None)
    for lookup in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, lookup, lambda: pytest.fail("It looked up this machine's address"))

    assert main(["app", str(demo_study), "--port", "0"]) == 0

    assert config.get_option("server.address") == "127.0.0.1"
    assert set(config.get_option("server.allowedHosts")) == {"localhost", "127.0.0.1"}
    assert config.get_option("browser.gatherUsageStats") is False
    assert not server_util.is_url_from_allowed_origins("http://elsewhere.invalid")
