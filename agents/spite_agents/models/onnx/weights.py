"""Brings the weights that an ONNX file keeps in other files into the file's own bytes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spite_agents.models.extras import needs_extra
from spite_env import InputError
from spite_env.inputs import brief

# The key that names another file, after the last byte of its length. Only then is onnx needed.
_MAY_NAME_A_FILE = re.compile(rb"[\x08\x00]location")


def read_with_weights(path: Path) -> bytes:
    """Given bytes that name another file, the runtime would look for it in the current folder."""
    content = path.read_bytes()
    if not _MAY_NAME_A_FILE.search(content):
        return content
    with needs_extra("a file with its weights apart", "onnx"):
        import onnx
    model = onnx.load_model_from_string(content)
    for tensor in _tensors(model):
        if tensor.data_location == tensor.EXTERNAL:
            where = {entry.key: entry.value for entry in tensor.external_data}
            tensor.raw_data = _read(path.parent.resolve(), where)
            tensor.ClearField("data_location")
            tensor.ClearField("external_data")
    return model.SerializeToString()


def _tensors(message: Any) -> Iterator[Any]:
    """Wherever they lie: in graphs, attributes, functions or sparse tensors."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(part)


def _read(folder: Path, where: dict[str, str]) -> bytes:
    name = where.get("location", "")
    source = (folder / name).resolve()
    if not source.is_relative_to(folder):
        raise InputError(f"it keeps its weights in {brief(name)}, which is outside its own folder")
    if not source.is_file():
        raise InputError(f"it keeps its weights in {brief(name)}, which is not in {folder}")
    size, start = source.stat().st_size, int(where.get("offset", 0))
    length = int(where.get("length", size - start))
    if not 0 <= start <= start + length <= size:
        raise InputError(f"it keeps its weights in {brief(name)}, which is too short for them")
    with source.open("rb") as file:
        file.seek(start)
        return file.read(length)
