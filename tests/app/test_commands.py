import re
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from opihouse.cli import main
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


# Nothing can leave the machine even if the guard fails: Streamlit's look-ups only report themselves.
WATCHED_SERVER = """
import signal, sys
from streamlit import config, net_util
from opihouse.study import Study
from opihouse_app.server import serve
signal.signal(signal.SIGINT, signal.default_int_handler)
net_util.get_external_ip = net_util.get_internal_ip = lambda: print("looked up this machine's address")
serve(Study.at("."), "localhost", 0, open_browser=False)
print("usage statistics:", config.get_option("browser.gatherUsageStats"))
"""


def is_let_in(port, host, origin):
    """Always through loopback: `host` and `origin` are only the request's headers."""
    with socket.create_connection(("127.0.0.1", port)) as line:
        try:
            with connect(f"ws://{host}/_stcore/stream", sock=line, origin=f"http://{origin}"):
                return True
        except InvalidStatus:
            return False


def test_the_server_is_private_whatever_the_users_streamlit_settings(tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text(
        "server.address = '0.0.0.0'\nserver.enableCORS = false\nbrowser.gatherUsageStats = true"
    )
    command = [sys.executable, "-c", WATCHED_SERVER]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"localhost:(\d+)", server.stdout.readline())[1])
            own, other = f"localhost:{port}", f"elsewhere.invalid:{port}"
            assert is_let_in(port, own, own)
            assert not is_let_in(port, own, other)
            assert not is_let_in(port, other, other)
            sockets = psutil.Process(server.pid).net_connections()
            assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
            server.send_signal(signal.SIGINT)
            assert server.communicate(timeout=60)[0] == "usage statistics: False\n"
        finally:
            server.kill()
    assert server.returncode == 0
