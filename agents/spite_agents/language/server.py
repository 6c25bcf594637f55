"""A model behind an OpenAI-compatible server. The `openai` package retries and times out."""

import os
import threading
from typing import Any

from spite_agents.language.agent import ServerError
from spite_agents.language.completion import Completion, Messages
from spite_agents.models.extras import needs_extra
from spite_env.inputs import is_integer

KEY_VARIABLE = "OPENAI_API_KEY"
NO_KEY = "none"  # The package wants one, and a local server does not.
SHORTEST_SECRET = 8  # A shorter key is a stand-in, whose letters any reply may hold.
MAX_RETRIES = 4  # They span six seconds, unless the server asks for longer.
LONGEST_MESSAGE = 500


class Server:
    """A `complete`. `request` goes with each call, and `connection` to the package's client."""

    def __init__(
        self,
        model: str,
        url: str,
        *,
        name: str,
        request: dict[str, Any],
        connection: dict[str, Any],
        key_variable: str,
    ) -> None:
        with needs_extra(name, "llm"):
            import openai  # noqa: F401
        self.name, self.fingerprint = name, f"{model}@{url} {sorted(request.items())}"
        self._url, self._key_variable = url, key_variable
        self._request = {"model": model, **request}
        self._connection = {"max_retries": MAX_RETRIES, **connection}
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_client": None, "_lock": None}  # The client holds the key.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._client: Any = None
        self._lock = threading.Lock()

    def __call__(self, messages: Messages) -> Completion:
        try:
            response = self._connected().chat.completions.create(messages=messages, **self._request)
            return self._completion(response)
        except Exception as error:  # The package passes on those of the libraries beneath it.
            problem = self._hiding_the_key(f"{error} {error.__cause__ or ''}")[:LONGEST_MESSAGE]
        # Outside the handler, as that error's request holds the key.
        raise ServerError(f"the server of {self.name} failed: {problem.strip()}")

    def _connected(self) -> Any:
        import openai

        with self._lock:
            if self._client is None:
                key = self._key() or NO_KEY
                if not (key.isascii() and key.isprintable()):
                    raise ValueError(f"{self._key_variable} has a character that no key has")
                self._client = openai.OpenAI(base_url=self._url, api_key=key, **self._connection)
        return self._client

    def _completion(self, response: Any) -> Completion:
        """The package checks no response, and gives one that is not JSON as text."""
        choice = next(iter(getattr(response, "choices", None) or ()), None)
        message, ending = getattr(choice, "message", None), getattr(choice, "finish_reason", None)
        written = getattr(message, "content", ...) or getattr(message, "refusal", None) or ""
        if not isinstance(written, str) or ending in ("abort", "error"):
            raise ValueError(f"it gave no chat completion, but {response!r}")
        fields = (getattr(message, name, None) for name in ("reasoning_content", "reasoning"))
        if thoughts := next((each for each in fields if each and isinstance(each, str)), None):
            written = f"<think>\n{thoughts.strip()}\n</think>\n{written}"
        usage = getattr(response, "usage", None)
        counts = (getattr(usage, name, None) for name in ("prompt_tokens", "completion_tokens"))
        read, wrote = (each if is_integer(each) else None for each in counts)
        return Completion(self._hiding_the_key(written), read, wrote, ending == "length")

    def _key(self) -> str:
        return os.environ.get(self._key_variable, "").strip()

    def _hiding_the_key(self, said: str) -> str:
        key = self._key()
        return said.replace(key, "[the key]") if len(key) >= SHORTEST_SECRET else said
