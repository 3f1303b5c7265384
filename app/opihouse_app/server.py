"""Starts Streamlit with the explorer's settings, whatever the user's own Streamlit settings say."""

import ipaddress
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from urllib.parse import urlparse

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from opihouse.errors import OpihouseError
from opihouse.study import Study
from opihouse_app import frame, palette

USUAL_PORT = 8501

OPTIONS = {
    "browser.gatherUsageStats": False,
    # Otherwise Streamlit asks for an e-mail address and updates files in the home folder.
    "server.headless": True,
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.enableStaticServing": False,
    "server.enableAgentApi": False,
    "server.baseUrlPath": "",
    "server.fileWatcherType": "none",
    "global.developmentMode": False,
    "runner.postScriptGC": False,
    "client.toolbarMode": "minimal",
    "client.showErrorLinks": "false",
    # Streamlit's own CSV export would let a spreadsheet run users' text as a formula.
    "client.disableDataExport": True,
    "theme.base": "light",
    "theme.font": "sans-serif",
    "theme.baseFontSize": 15,
    "theme.primaryColor": palette.BLUE,
    "theme.textColor": palette.INK,
    "theme.secondaryBackgroundColor": palette.PAPER,
    "theme.chartCategoricalColors": palette.CATEGORIES,
}


def serve(study: Study, host: str, port: int | None, *, open_browser: bool) -> None:
    """Run the explorer until interrupted."""
    address, port = _claim(host, port)
    is_private = ipaddress.ip_address(address).is_loopback
    options = OPTIONS | {"server.address": address, "server.port": port}
    if is_private:
        # A website whose name has been pointed at this machine must not get the study.
        options["server.allowedHosts"] = ["localhost", host, address]
    else:
        print("The explorer has no login: anyone who can reach this address can read the study.", flush=True)
    reachable = "localhost" if ipaddress.ip_address(address).is_unspecified else host
    url = f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"

    @asynccontextmanager
    async def announce(_: st.App) -> AsyncIterator[None]:
        print(f"The explorer is at {url} (Ctrl+C stops it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        yield

    app = st.App(partial(frame.show, study), lifespan=announce, middleware=[Middleware(_refuse_other_sites)])
    with suppress(KeyboardInterrupt):
        app.run(config=options)


def _refuse_other_sites(app: ASGIApp) -> ASGIApp:
    """Streamlit refuses their pages only after asking a web service for this machine's address."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            headers = Headers(scope=scope)
            if "origin" in headers and urlparse(headers["origin"]).netloc != headers.get("host"):
                return await WebSocketClose()(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def _claim(host: str, port: int | None) -> tuple[str, int]:
    """The address to listen on. With no port given, it is the usual one or else any that is free."""
    for candidate in (USUAL_PORT, 0) if port is None else (port,):
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            with socket.create_server((host, candidate), family=family) as trial:
                return trial.getsockname()[:2]
        except (OSError, OverflowError) as error:
            failure = error
    raise OpihouseError(f"Cannot listen there: {failure}. Choose another --host or --port.")
