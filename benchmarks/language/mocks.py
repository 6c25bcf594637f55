"""Stand-ins for a language model and for its server, which the tests use too."""

import contextlib
import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from spite_agents import Evaluation
from spite_env import text
from spite_env.render import narration


def script_of(result: Evaluation) -> dict[str, str]:
    """For each prompt that the agent could meet, all the rest of its turn, new cards or not."""
    script = {}
    for number, seat in enumerate(result.records["seat"]):
        episode = result.episode(number)
        for turn in narration.turns(episode, range(len(episode.actions))):
            if turn[0].game.to_move == seat:
                moves = [step.in_short() for step in turn]
                for index, step in enumerate(turn):
                    script[text.prompt(step.game)] = f"I see.\n\nMoves: {', '.join(moves[index:])}"
    return script


def chat_completion(content: str | None, finish_reason: str = "stop", **more: str) -> dict:
    message = {"role": "assistant", "content": content, **more}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}


class MockServer(ThreadingHTTPServer):
    """On loopback. `answer(request)` gives a reply's text, a body, or a status and a body."""

    request_queue_size = 128

    def __init__(self, answer: Callable[[dict[str, Any]], Any]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.spec = f"llm:mock@{self.url}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: MockServer
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # A client may time out, or be killed.
            super().handle()

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request := request | {"key": self.headers["Authorization"]})
        answer = self.server.answer(request)
        status, body = answer if isinstance(answer, tuple) else (200, answer)
        body = chat_completion(body) if isinstance(body, str) else body
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if content is body else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass
