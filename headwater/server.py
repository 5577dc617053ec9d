"""Serves the app. Nobody signs in, so it answers only this machine's own browser and programs."""

from __future__ import annotations

import contextlib
import errno
import ipaddress
import os
import re
import socket
import sys
from pathlib import Path

import click
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from store.errors import HeadwaterError

_HOST_HEADER = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")


def serve(workspace: Path, host: str = "127.0.0.1", port: int = 8501) -> None:
    """Runs the app on a workspace until the process is interrupted."""
    require_loopback(host)
    _require_free_port(host, port)
    os.environ["HEADWATER_WORKSPACE"] = str(workspace.resolve())

    from streamlit.web import cli

    address = f"[{host}]" if ":" in host else host
    print(f"Headwater is at http://{address}:{port} (Ctrl+C stops it)", flush=True)
    options = [
        f"--server.address={host}",
        f"--server.port={port}",
        # These outrank whatever was set in the environment for other Streamlit apps.
        "--server.baseUrlPath=",
        "--browser.gatherUsageStats=false",
        "--logger.hideWelcomeMessage=true",
    ]
    with contextlib.suppress(click.Abort):  # Ctrl+C is the ordinary way to stop.
        cli.main(["run", str(_app_file()), *options], standalone_mode=False)


def exit_unless_loopback(address: str | None) -> None:
    """Stops a `streamlit run` that was told to listen elsewhere, before it answers anything."""
    try:
        if address is not None:
            require_loopback(address)
    except HeadwaterError as error:
        sys.exit(str(error))


class LocalOnly:
    """Refuses other machines, and other sites' pages that are open in this machine's browser."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Another site could frame the app and steer the user's clicks.
                MutableHeaders(scope=message)["X-Frame-Options"] = "SAMEORIGIN"
            await send(message)

        refusal = None if scope["type"] == "lifespan" else _refusal(scope)
        if refusal is None:
            await self.app(scope, receive, send_unframed)
        elif scope["type"] == "websocket":
            await WebSocketClose(code=1008, reason=refusal)(scope, receive, send)
        else:
            await PlainTextResponse(refusal, status_code=403)(scope, receive, send)


def _refusal(scope: Scope) -> str | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "").lower()
    parts = _HOST_HEADER.fullmatch(host)
    # The socket's own address settles it however the server was started.
    reached_at = scope["server"][0] if scope.get("server") else ""
    if not (parts and _is_loopback(parts["ipv6"] or parts["name"]) and _is_loopback(reached_at)):
        return "Headwater answers only on its own machine. Open it at localhost or 127.0.0.1."
    origin = headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        return "Headwater does not answer requests made by another site's page."
    return None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def require_loopback(host: str) -> None:
    if not _is_loopback(host):
        raise HeadwaterError(
            f"Cannot listen on {host!r}: Headwater has no sign-in, so anyone who reached it could "
            "read and change every dataset. Use 127.0.0.1, and an SSH tunnel to reach it from "
            "another machine."
        )


def _require_free_port(host: str, port: int) -> None:
    if not 1 <= port <= 65535:
        raise HeadwaterError(f"There is no port {port}. Choose one from 1 to 65535 with --port.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise HeadwaterError(
                f"Port {port} is already in use, perhaps by another Headwater. "
                "Stop that program, or choose another port with --port."
            ) from error
        raise HeadwaterError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from error


def _app_file() -> Path:
    """A wheel holds app.py, its pages and its settings in the package; a checkout, beside it."""
    package = Path(__file__).resolve().parent
    shipped = package / "webapp" / "app.py"
    return shipped if shipped.is_file() else package.parent / "app.py"
