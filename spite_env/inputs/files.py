"""Reading files as people save them, and writing them so that a crash leaves no half."""

import codecs
import contextlib
import json
import os
import re
import shutil
import sys
import uuid
from pathlib import Path
from typing import Any, TypeAlias

from spite_env.errors import InputError, brief
from spite_env.inputs.limits import MAX_FILE_BYTES, MAX_NESTING

PathLike: TypeAlias = str | os.PathLike[str]

_STANDARD_OUTPUT = 1
# The marks of UTF-32 begin with those of UTF-16, so they are tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_JSON_TOKEN = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)(\s*+:)?|[\[\]{}]')
_SLIPS = {
    ("//", "/*", "#"): "remove the comment",
    ("```",): "remove the ``` fence",
    ("'", "\u2018", "\u201c", "\u201e"): 'use straight double quotes, "',
    ("True", "False", "None"): "write true, false and null",
}


def as_path(path: PathLike) -> Path:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    with contextlib.suppress(UnicodeEncodeError):
        if isinstance(text, str) and 0 not in os.fsencode(text):
            return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises for an unknown user)
    raise InputError(f"expected a path, not {brief(path)}")


def write_atomically(path: PathLike, content: bytes | str, *, durable: bool = True) -> None:
    """Replace a file whole or not at all. `durable` also waits for it to reach the disk.

    A link stays a link, and a pipe or a device is simply written to.
    """
    path = as_path(path)
    content = content.encode() if isinstance(content, str) else content
    try:
        if _is_standard_output(path):  # As /dev/stdout is, even where it leads to a file.
            sys.stdout.flush()
            with open(_STANDARD_OUTPUT, "wb", closefd=False) as output:
                output.write(content)
        elif path.exists() and not path.is_file():
            path.write_bytes(content)
        else:
            _replace(Path(os.path.realpath(path)), content, durable)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def is_plain_file(path: Path) -> bool:
    """Whether writing to it would replace what it holds."""
    return path.is_file() and not _is_standard_output(path)


def _is_standard_output(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(_STANDARD_OUTPUT))
    return False


def _replace(path: Path, content: bytes, durable: bool) -> None:
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        with partial.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with contextlib.suppress(OSError):
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_json(path: PathLike, content: dict[str, Any]) -> None:
    """With a line for each key, so that a list of actions or cards stays on one."""
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in content.items())
    write_atomically(path, f"{{\n{lines}\n}}\n")


def read_text(path: PathLike, *, is_limited: bool = True) -> str:
    """The text of a file in UTF-8, -16 or -32 or Windows-1252, with plain line ends.

    Our own logs and summaries are read without the limit on size, as they are written without it.
    """
    path = as_path(path)
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size or MAX_FILE_BYTES  # A pipe has none.
            content = file.read(min(size, MAX_FILE_BYTES) + 1 if is_limited else -1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if is_limited and len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    for encoding in _likely_encodings(content):
        with contextlib.suppress(UnicodeDecodeError):
            text = content.decode(encoding).lstrip("\ufeff")
            if "\0" not in text:
                return text.replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{path} is not a text file; save it as UTF-8")


def _likely_encodings(content: bytes) -> list[str]:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return [encoding]
    if 0 in content[:2]:
        return ["utf-16-be" if content[0] == 0 else "utf-16-le"]
    return ["utf-8", "cp1252"]


def read_json(path: PathLike, *, is_limited: bool = True) -> Any:
    text = read_text(path, is_limited=is_limited)
    try:
        _check_structure(text)
        return json.loads(text, parse_int=_parse_integer)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {_cause(error)}") from None


def _cause(error: json.JSONDecodeError) -> str:
    """The parser tells what it expected. For the usual slips, tell what it found."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and after.startswith(("]", "}")):
        return f"remove the comma before {after[0]}"
    return next((cause for marks, cause in _SLIPS.items() if after.startswith(marks)), error.msg)


def _parse_integer(digits: str) -> float:
    return int(digits) if len(digits) < 100 else float("inf")


def _check_structure(text: str) -> None:
    """Refuse what the JSON parser lets pass: a repeated key, and nesting without end."""
    open_keys: list[set[str]] = []
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in "[{":
            open_keys.append(set())
            if len(open_keys) > MAX_NESTING:
                raise json.JSONDecodeError(f"nested over {MAX_NESTING} deep", text, token.start())
        elif token[0] in "]}":
            del open_keys[-1:]
        elif token[2] and open_keys:
            if token[1] in open_keys[-1]:
                raise json.JSONDecodeError(f"the key {token[1]} is repeated", text, token.start())
            open_keys[-1].add(token[1])
