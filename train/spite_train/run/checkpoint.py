"""All that a run needs in order to go on, as one safetensors file that is replaced whole."""

import json
import time
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import Field, InstanceOf

from spite_agents.models.format import Model, read_arrays
from spite_env import InputError, Rules
from spite_env.inputs import write_atomically
from spite_env.inputs.formats import Format
from spite_env.play import find_encoding
from spite_train.algorithms.interface import Arrays, under_prefix, with_prefix
from spite_train.run.metrics import Metrics


class _Description(Format):
    what = "checkpoint"
    config: dict[str, Any]
    steps: int = 0
    seconds: float = 0.0
    start_time: float = Field(default_factory=time.time)
    best_step: int = 0
    best_win_rate: float = -1.0
    is_stopped: bool = False  # By the callback.
    fingerprints: list[str] | None = None  # Of what `best_win_rate` was measured with.
    metrics: Metrics = Field(default_factory=Metrics)
    models: list[tuple[str, dict, dict]] = Field(default_factory=list)  # Kind, architecture, rules.


class Checkpoint(_Description):
    """The source of a user's network is not in the file, but beside it."""

    best: InstanceOf[Model]
    snapshots: list[InstanceOf[Model]] = Field(default_factory=list)
    algorithm: Arrays = Field(default_factory=dict)

    def save(self, path: Path) -> None:
        models, arrays = [self.best, *self.snapshots], with_prefix("algorithm", self.algorithm)
        self.models = [(each.kind, each.architecture, each.rules.to_dict()) for each in models]
        description = json.dumps(self.model_dump(include=set(_Description.model_fields)))
        arrays["description"] = np.frombuffer(description.encode(), np.uint8)
        for index, model in enumerate(models):
            arrays |= with_prefix(f"model{index}", model.weights)
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        write_atomically(path, safetensors.numpy.save(arrays | {"crc32": _crc32(arrays)}))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        arrays = read_arrays(path)
        if not np.array_equal(arrays.pop("crc32", -1), _crc32(arrays)):
            raise InputError(f"{path.name} is damaged: its checksum does not match")
        saved = _Description.parse(json.loads(arrays["description"].tobytes()))
        best, *snapshots = (
            Model(
                kind=kind,
                architecture=architecture,
                rules=Rules.parse(rules),
                encoding=find_encoding(saved.config.get("env", {}).get("encoding", "tensor")),
                weights=under_prefix(f"model{index}", arrays),
            )
            for index, (kind, architecture, rules) in enumerate(saved.models)
        )
        algorithm = under_prefix("algorithm", arrays)
        return cls(**dict(saved), best=best, snapshots=snapshots, algorithm=algorithm)


def _crc32(arrays: Arrays) -> np.ndarray:
    crc = 0
    for name in sorted(arrays):
        crc = zlib.crc32(name.encode() + arrays[name].tobytes(), crc)
    return np.array([crc], np.int64)
