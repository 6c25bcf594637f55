"""All that a run needs in order to go on, as one safetensors file that is replaced whole."""

import json
import time
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from spite_agents.model import Model, read_arrays
from spite_agents.user_code.code import Code
from spite_env.encodings.encoding import find_encoding
from spite_env.errors import InputError
from spite_env.inputs.files import write_atomically
from spite_env.inputs.versions import check_version
from spite_env.switches import Rules
from spite_train.run.metrics import Metrics

FORMAT_VERSION = 1
_PLAIN_FIELDS = ("config", "steps", "seconds", "start_time", "best_step", "best_win_rate")
_OPTIONAL_FIELDS = ("is_stopped", "fingerprints")


@dataclass(kw_only=True)
class Checkpoint:
    config: dict[str, Any]
    best: Model
    best_step: int = 0
    best_win_rate: float = -1.0
    fingerprints: list[str] | None = None  # Of what `best_win_rate` was measured with.
    is_stopped: bool = False  # By the callback.
    steps: int = 0
    seconds: float = 0.0
    start_time: float = field(default_factory=time.time)
    metrics: Metrics = field(default_factory=Metrics)
    snapshots: list[Model] = field(default_factory=list)
    algorithm: dict[str, np.ndarray] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        models = [self.best, *self.snapshots]
        description = {
            "version": FORMAT_VERSION,
            **{name: getattr(self, name) for name in _PLAIN_FIELDS + _OPTIONAL_FIELDS},
            "metrics": asdict(self.metrics),
            "models": [[each.kind, each.architecture, each.rules.to_dict()] for each in models],
        }
        arrays = {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)}
        arrays |= with_prefix("algorithm", self.algorithm)
        for index, model in enumerate(models):
            arrays |= with_prefix(f"model{index}", model.weights)
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        write_atomically(path, safetensors.numpy.save(arrays | {"crc32": _crc32(arrays)}))

    def give_code(self, code: Code | None) -> None:
        """The source of a user's network is not in the file, but beside it."""
        self.best, *self.snapshots = (
            replace(each, code=code) for each in (self.best, *self.snapshots)
        )

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        arrays = read_arrays(path)
        if not np.array_equal(arrays.pop("crc32", -1), _crc32(arrays)):
            raise InputError(f"{path.name} is damaged: its checksum does not match")
        description = json.loads(arrays["description"].tobytes())
        check_version("checkpoint", description["version"], FORMAT_VERSION)
        encoding = find_encoding(description["config"].get("env", {}).get("encoding", "tensor"))
        best, *snapshots = (
            Model(
                kind=kind,
                architecture=architecture,
                rules=Rules.parse(rules),
                encoding=encoding,
                weights=under_prefix(f"model{index}", arrays),
            )
            for index, (kind, architecture, rules) in enumerate(description["models"])
        )
        return cls(
            **{name: description[name] for name in _PLAIN_FIELDS},
            **{name: description[name] for name in _OPTIONAL_FIELDS if name in description},
            metrics=Metrics(**description["metrics"]),
            best=best,
            snapshots=snapshots,
            algorithm=under_prefix("algorithm", arrays),
        )


def with_prefix(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    start = f"{prefix}/"
    return {name[len(start) :]: each for name, each in arrays.items() if name.startswith(start)}


def _crc32(arrays: dict[str, np.ndarray]) -> np.ndarray:
    crc = 0
    for name in sorted(arrays):
        crc = zlib.crc32(name.encode() + arrays[name].tobytes(), crc)
    return np.array([crc], np.int64)
