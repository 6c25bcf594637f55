"""The one model format: `model.safetensors` and `model.json`. Neither holds a pickle."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from spite_agents.user_code.code import Code, check_spec
from spite_agents.user_code.contents import array_bytes, digest_of_parts
from spite_env import ENCODINGS, InputError, Rules
from spite_env.inputs import (
    ENVIRONMENT,
    PathLike,
    as_path,
    errors_in,
    read_json,
    write_atomically,
)
from spite_env.inputs.formats import Environment, Format, Whole
from spite_env.play import Encoding, SavedModel, find_encoding, flat_size

FORMAT_VERSION = 1
DESCRIPTION_FILE, WEIGHTS_FILE = "model.json", "model.safetensors"
CODE_FILE = "network.py"
CHECKPOINT_FILE, RESULT_FILE = "checkpoint.safetensors", "result.json"
SAVING = (
    "To make a model of a torch module, call spite_train.integrations.torch.save_model(network, "
    "folder), and name that folder"
)


class _Description(Format):
    what = "model"

    version: Whole
    kind: str
    architecture: dict[str, Any]
    rules: dict[str, Any]
    environment: Environment
    encoding: str = "tensor"  # The first release names none.
    observation_size: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(SavedModel):
    """A network's weights, and what it takes to use them. `kind` is "ppo" for a policy, "value"
    for the champion's network, or "endings" for a user's value network.
    """

    kind: str
    architecture: dict[str, Any]
    rules: Rules
    weights: dict[str, np.ndarray]
    encoding: Encoding = ENCODINGS["tensor"]
    code: Code | None = None  # Of a user's network. Loading a model does not run it.

    def __post_init__(self) -> None:
        object.__setattr__(self, "encoding", self.encoding.for_rules(self.rules))

    def save(self, folder: PathLike) -> None:
        """A run never changes the description, so a crash between the two files is harmless."""
        folder = as_path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        description = {
            "version": FORMAT_VERSION,
            "kind": self.kind,
            "architecture": self.architecture,
            "rules": self.rules.to_dict(),
            "environment": ENVIRONMENT,
            "encoding": self.encoding.name,
            "observation_size": flat_size(self.encoding),
        }
        weights = {name: np.asarray(array, order="C") for name, array in self.weights.items()}
        if self.code is not None:
            self.code.save(folder / CODE_FILE)
        write_atomically(folder / WEIGHTS_FILE, safetensors.numpy.save(weights))
        write_atomically(folder / DESCRIPTION_FILE, json.dumps(description, indent=2) + "\n")

    @classmethod
    def load(cls, folder: PathLike) -> "Model":
        folder = as_path(folder)
        content = read_json(folder / DESCRIPTION_FILE)
        with errors_in(f"cannot load the model in {folder}"):
            description = _Description.parse(content)
            rules = Rules.parse(description.rules)
            encoding = find_encoding(description.encoding).for_rules(rules)
            if description.observation_size != flat_size(encoding):
                raise InputError(
                    f"it was made for {description.observation_size} inputs, and the encoding "
                    f"{encoding.name} has {flat_size(encoding)}"
                )
            return cls(
                kind=description.kind,
                architecture=description.architecture,
                rules=rules,
                weights=read_arrays(folder / WEIGHTS_FILE),
                encoding=encoding,
                code=read_code(description.architecture, folder),
            )

    @property
    def fingerprint(self) -> str:
        weights = (name.encode() + array_bytes(each) for name, each in sorted(self.weights.items()))
        code = self.code and self.code.fingerprint
        terms = json.dumps([self.kind, self.architecture, self.encoding.name, code], sort_keys=True)
        return digest_of_parts([terms.encode(), *weights])

    def check_weights(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        """Compiled code trusts these shapes, so each agent calls this before it plays."""
        self.check_shapes(shapes)
        for name, array in self.weights.items():
            if not np.isfinite(array).all():
                raise InputError(f"the model's {name} holds NaN or infinity")

    def check_shapes(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        for name, shape in shapes.items():
            array = self.weights.get(name)
            if array is None or array.shape != shape or array.dtype != np.float32:
                found = "missing" if array is None else f"{array.dtype} of shape {array.shape}"
                raise InputError(
                    f"the model does not fit its architecture: {name} should be float32 of shape "
                    f"{shape}, and is {found}"
                )
        if self.kind == "ppo" and (unknown := sorted(self.weights.keys() - shapes)):
            raise InputError(f"the model does not fit its architecture, which has no {unknown[0]}")


def has_trained(path: Path) -> bool:
    """Whether the folder is that of a run."""
    return any((path / name).exists() for name in (CHECKPOINT_FILE, RESULT_FILE))


def read_code(architecture: Mapping[str, Any], folder: Path) -> Code | None:
    """The copy of a user's network, whose name, unlike a shipped one's, says where it came from."""
    name = architecture.get("network", "")
    return Code.read(check_spec(name), folder / CODE_FILE) if ":" in str(name) else None


def read_arrays(path: PathLike) -> dict[str, np.ndarray]:
    """A file of any size: its arrays cannot take more memory than its own bytes."""
    path = as_path(path)
    try:
        arrays = safetensors.numpy.load(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path.name}: {error.strerror}") from None
    except safetensors.SafetensorError as error:
        raise InputError(f"{path.name} is damaged: {error}") from None
    except KeyError as error:  # It names a type that NumPy lacks.
        raise InputError(
            f"{path.name} holds numbers of the type {error}; convert them with .float(), and save "
            "them as float32"
        ) from None
    return dict(sorted(arrays.items()))
