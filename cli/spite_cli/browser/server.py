"""Serves the page on loopback, to whoever has its address."""

import functools
import json
import secrets
import threading
import webbrowser
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from socketserver import TCPServer
from typing import Any, NamedTuple

import pydantic

from spite_cli.browser.lobby import Lobby, Outdated
from spite_cli.browser.setup import offers, rules_in_words
from spite_cli.terminal.messages import tell
from spite_env import InputError
from spite_env.play import episode_content
from spite_env.render import served_page

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 16_384
COMMANDS = "deal", "open", "play_from", "move", "undo", "hint", "give_up", "retry"
PARTS = (
    *("play.css", "connection.js", "picker.js", "prompt.js"),
    *("board.js", "rules.js", "setup.js", "app.js"),
)
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With none at all, a browser may withhold the Origin too.
    "X-Content-Type-Options": "nosniff",
}

_checked: Callable[..., Any] = pydantic.validate_call(config=pydantic.ConfigDict(strict=True))
_ARGUMENTS = pydantic.TypeAdapter(dict[str, Any])


class Answer(NamedTuple):
    body: str
    kind: str = "application/json"
    status: HTTPStatus = HTTPStatus.OK


def serve(server: "Server", *, opens_browser: bool) -> None:
    """Until Ctrl-C."""
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        print(server.address, flush=True)
        tell("Open that address to play. Ctrl-C stops the server.")
        if opens_browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        while True:
            server.lobby.work()
    except KeyboardInterrupt:
        tell("")
    finally:
        server.shutdown()
        if farewell := server.lobby.farewell():
            tell(farewell)


class Server(ThreadingHTTPServer):
    def __init__(self, lobby: Lobby, port: int) -> None:
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
        port = self.server_address[1]
        self.lobby, self.token = lobby, secrets.token_urlsafe(24)
        self.address = f"http://{HOST}:{port}/{self.token}/"
        # Any other name is a site's, which has had it lead here in order to read the answers.
        self.hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
        self.commands = {name: _checked(getattr(lobby, name)) for name in COMMANDS}
        self.commands["rules"] = _checked(rules_in_words)

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # Without HTTPServer's look-up of this machine's name.


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_POST(self) -> None:
        self._answer(self._post)

    def log_message(self, format: str, *args: Any) -> None:
        """A log would hold the token."""

    def _answer(self, handle: Callable[[str], Answer]) -> None:
        host, token, name = self.headers["Host"], *[*self.path.split("/", 2), "", ""][1:3]
        length = self.headers.get("Content-Length", "0")
        if host not in self.server.hosts:
            answer = _refusal(HTTPStatus.FORBIDDEN, f"this server is only {self.server.hosts[0]}")
        elif self.headers["Origin"] not in (None, f"http://{host}"):
            answer = _refusal(HTTPStatus.FORBIDDEN, "this server answers only its own page")
        elif not secrets.compare_digest(token.encode(), self.server.token.encode()):
            answer = _refusal(HTTPStatus.FORBIDDEN, "use the address that `spite play` printed")
        elif self.headers["Transfer-Encoding"] or not (length.isdecimal() and len(length) < 20):
            answer = _refusal(HTTPStatus.LENGTH_REQUIRED, "a request must state its length")
        elif int(length) > MAX_REQUEST_BYTES:
            reason = f"a request may have up to {MAX_REQUEST_BYTES:,} bytes"
            answer = _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)
        else:
            answer = handle(name)
        body = answer.body.encode(errors="backslashreplace")
        self.send_response(answer.status)
        content = {"Content-Type": f"{answer.kind}; charset=utf-8", "Content-Length": len(body)}
        for header, value in (HEADERS | content).items():
            self.send_header(header, str(value))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:  # A tab was closed or reloaded.
            self.close_connection = True

    def _get(self, name: str) -> Answer:
        lobby = self.server.lobby
        state, review = lobby.state, lobby.review
        if not name:
            return Answer(_page(), "text/html")
        if name.partition("?")[0] == "state":
            return _json(None if name == f"state?after={state['revision']}" else state)
        if name == "offers":
            return _json(offers(lobby))
        if name == "game.json" and review:
            return Answer(json.dumps(episode_content(review.episode)) + "\n")
        if name == "review.html" and review and (page := review.page()):
            return Answer(page, "text/html")
        return _refusal(HTTPStatus.NOT_FOUND, "there is no such thing, or not before the game ends")

    def _post(self, name: str) -> Answer:
        body = self.rfile.read(int(self.headers.get("Content-Length", "0")))
        if name not in self.server.commands:
            return _refusal(HTTPStatus.NOT_FOUND, "there is no such command")
        try:
            arguments = _ARGUMENTS.validate_json(body)
            return _json(self.server.commands[name](**arguments) or self.server.lobby.state)
        except Outdated as error:
            return _refusal(HTTPStatus.CONFLICT, str(error))
        except InputError as error:
            return _refusal(HTTPStatus.BAD_REQUEST, str(error))
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            return _refusal(
                HTTPStatus.BAD_REQUEST, ": ".join(map(str, [*first["loc"], first["msg"]]))
            )


@functools.cache
def _page() -> str:
    return served_page("Spite & Malice", [files(__package__) / "page" / name for name in PARTS])


def _json(content: object) -> Answer:
    return Answer(json.dumps(content, separators=(",", ":"), allow_nan=False))


def _refusal(status: HTTPStatus, reason: str) -> Answer:
    return Answer(reason, "text/plain", status)
