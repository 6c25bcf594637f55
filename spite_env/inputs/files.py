"""Reading files as people save them, and writing them so that a crash leaves no half."""

import contextlib
import itertools
import json
import os
import shutil
import sys
import uuid
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from charset_normalizer import from_bytes

from spite_env.errors import InputError, brief
from spite_env.inputs.checks import is_integer
from spite_env.inputs.limits import MAX_FILE_BYTES
from spite_env.inputs.numerals import as_whole_number

PathLike: TypeAlias = str | os.PathLike[str]

_STANDARD_OUTPUT = 1
_SLIPS = {
    ("//", "/*", "#"): "remove the comment",
    ("```",): "remove the ``` fence",
    ("'", "\u2018", "\u201c", "\u201e"): 'use straight double quotes, "',
    ("True", "False", "None"): "write true, false and null",
}


# The name under which the actions, tensor, rewards, deals and greedy bot are frozen.
ENVIRONMENT = "SpiteMalice-v0"


def check_version(what: str, value: Any, newest: int) -> None:
    version = as_whole_number(value)
    if not is_integer(version) or version < 1:
        raise InputError(f"this {what} has no valid format version: {brief(value)}")
    if version > newest:
        raise InputError(
            f"this {what} has format version {brief(value)}, and this release reads up to "
            f"version {newest}; upgrade spite-env"
        )


def as_path(path: PathLike) -> Path:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    with contextlib.suppress(UnicodeEncodeError):
        if isinstance(text, str) and 0 not in os.fsencode(text):
            return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises for an unknown user)
    raise InputError(f"expected a path, not {brief(path)}")


def numbered(name: str, mark: str = "-") -> Iterator[str]:
    """name, name-2, name-3 and so on, for whoever needs one that is free."""
    return (f"{name}{mark}{count}" if count > 1 else name for count in itertools.count(1))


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
    # It is given no sample, since by looks it takes the UTF-8 of "lr×2" for Windows-1252.
    accepted = [json.detect_encoding(content).removesuffix("-sig"), "cp1252"]
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=accepted, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not a text file; save it as UTF-8")
    return str(match).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: PathLike, *, is_limited: bool = True) -> Any:
    text = read_text(path, is_limited=is_limited)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {_cause(error)}") from None
    except RecursionError:
        raise InputError(f"{path}: not valid JSON: it is nested too deep") from None
    except ValueError as error:  # A repeated key, or a number of thousands of digits.
        raise InputError(f"{path}: not valid JSON: {str(error).split('; use sys')[0]}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ValueError(f"the key {brief(key)} is repeated")
    return dict(pairs)


def _cause(error: json.JSONDecodeError) -> str:
    """The parser tells what it expected. For the usual slips, tell what it found."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and after.startswith(("]", "}")):
        return f"remove the comma before {after[0]}"
    return next((cause for marks, cause in _SLIPS.items() if after.startswith(marks)), error.msg)
