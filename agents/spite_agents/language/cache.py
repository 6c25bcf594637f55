"""Replies on disk. A folder has a file for each model, to which each reply is added as it comes.

A file is JSON Lines: a header, and then a reply on each line, under the key of its question.
"""

import contextlib
import hashlib
import json
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

from spite_agents.language.completion import Complete, Completion, Messages, as_completion
from spite_agents.user_code.fingerprints import fingerprint
from spite_env.inputs import check_version, errors_in, warn

FORMAT_VERSION = 1
SUFFIX = ".jsonl"


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


def holds_replies(folder: Path) -> bool:
    return any(b'{"key": ' in path.read_bytes() for path in folder.glob(f"*{SUFFIX}"))


class ReplyCache:
    """The replies of one model, as it is when the cache is first opened."""

    def __init__(self, folder: Path, complete: Complete, name: str) -> None:
        self.folder, self._complete, self._name = folder, complete, name
        self._path: Path | None = None
        self._replies: dict[str, Completion] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return ReplyCache, (self.folder, self._complete, self._name)

    def open(self) -> None:
        """Before anything is paid for, so that a folder which cannot be written fails at once."""
        if self._path is not None:
            return
        own = fingerprint(self._complete)
        path = self.folder / f"{digest(own)}{SUFFIX}"
        self._header = {"version": FORMAT_VERSION, "model": self._name, "fingerprint": own}
        if path.is_file():
            self._read(path)
        else:
            self._point_to_other_versions()
        self._append(path, "")  # It also ends a line that a kill has cut short.
        self._path = path

    def complete(self, key: str, messages: Messages) -> Completion:
        """From the cache, or else from the model. Any thread may call it."""
        assert self._path is not None
        if key not in self._replies:
            completion = as_completion(self._complete(messages))
            with self._lock:  # Of two answers at once the first counts, as it would on resuming.
                if key not in self._replies:
                    self._append(self._path, json.dumps({"key": key, **asdict(completion)}))
                    self._replies[key] = completion
        return self._replies[key]

    def _append(self, path: Path, line: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:  # In one write, as processes may share it.
            lines = [line] if file.tell() else [json.dumps(self._header), *filter(None, [line])]
            file.write("".join(f"{each}\n" for each in lines).encode())

    def _read(self, path: Path) -> None:
        for entry in _entries(path.read_bytes().splitlines()):
            if "version" in entry:
                with errors_in(path):
                    check_version("cache of replies", entry["version"], FORMAT_VERSION)
                continue
            with contextlib.suppress(KeyError, TypeError, ValueError):  # It is just asked again.
                self._replies.setdefault(entry.pop("key"), as_completion(Completion(**entry)))

    def _point_to_other_versions(self) -> None:
        for path in sorted(self.folder.glob(f"*{SUFFIX}")):
            with path.open("rb") as file:
                header = next(iter(_entries([file.readline()])), {})
            if header.get("model") == self._name:
                warn(
                    f"{self._name} has changed since it wrote the replies in {path}, so they are "
                    "not used. If it is the same model, give it the attribute fingerprint = "
                    f"{header.get('fingerprint')!r}"
                )
                return


def _entries(lines: list[bytes]) -> list[dict[str, Any]]:
    """Without any that a kill or a power cut has damaged."""
    entries = []
    for line in lines:
        with contextlib.suppress(ValueError):
            entries.append(json.loads(line))
    return [each for each in entries if isinstance(each, dict)]
