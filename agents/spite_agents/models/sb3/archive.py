"""Reads an SB3 `.zip`. Its pickles run only if the policy needs them, and the user trusts them."""

import base64
import io
import json
import pickle
import re
import zipfile
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor
from torch import nn

from spite_agents.models.sb3.pickles import Call, NeedsCode, describe
from spite_agents.models.sb3.policy import ActionFeaturePolicy
from spite_agents.user_code.trust import require_trust
from spite_env.gym_env import ActionSpace

_NEEDED = ("policy_class", "policy_kwargs", "observation_space", "action_space")
_LAST_SEEN = ("_last_obs", "_last_original_obs")
_ONLY_FOR_LEARNING = ("optimizer_class", "optimizer_kwargs")
_TENSOR_RECORDS = re.compile(r"[^/]+/(data\.pkl|data/\d+|version|byteorder)")

_POLICIES = [
    algorithm.policy_aliases[alias]
    for algorithm in (MaskablePPO, PPO, DQN, QRDQN)  # A2C and TRPO share PPO's.
    for alias in ("MlpPolicy", "MultiInputPolicy")
]
_ACTIVATIONS = [nn.Identity, *(getattr(nn, name) for name in nn.modules.activation.__all__)]
_SPACES = [spaces.Box, spaces.Dict, spaces.Discrete, ActionSpace]
_EXTRACTORS = [FlattenExtractor, CombinedExtractor]
# All that a file can name without trust.
_CLASSES = {
    (each.__module__, each.__qualname__): each
    for each in (*_POLICIES, *_EXTRACTORS, *_ACTIVATIONS, *_SPACES)
} | {("spite_agents.ppo.policy", "ActionFeaturePolicy"): ActionFeaturePolicy}


def read_archive(
    content: bytes, name: str, trust_code: bool
) -> tuple[SimpleNamespace, dict[str, torch.Tensor]]:
    """The model's attributes, or at least those that play depends on, and its policy's weights."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if not {"data", "policy.pth"} <= set(archive.namelist()):
                raise ValueError("it holds no model")
            stored = json.loads(archive.read("data"))
            data = {key: _attribute(key, stored[key]) for key in _NEEDED}
            data |= {key: _attribute(key, stored.get(key)) for key in _LAST_SEEN}
            return SimpleNamespace(**data), _weights(archive.read("policy.pth"))
    except NeedsCode as needed:
        held = str(needed)
    require_trust(trust_code, f"{name} holds {held}, and loading it runs its pickles")
    everything, weights, _ = load_from_zip_file(io.BytesIO(content), device="cpu")
    return SimpleNamespace(**everything or {}), weights["policy"]  # type: ignore[return-value]


def _attribute(key: str, stored: Any) -> Any:
    # The text that SB3 writes beside a pickle omits a class's name and an array's numbers.
    if isinstance(stored, dict) and ":serialized:" in stored:
        stored = describe(base64.b64decode(stored[":serialized:"]))
    if key == "policy_kwargs" and isinstance(stored, dict):
        stored = {name: each for name, each in stored.items() if name not in _ONLY_FOR_LEARNING}
    return _value(stored)


def _value(described: Any) -> Any:
    match described:
        case dict():
            return {key: _value(each) for key, each in described.items()}
        case list() | tuple():
            return type(described)(map(_value, described))
        case type() if vars(described)["maker"] in _CLASSES:
            return _CLASSES[vars(described)["maker"]]
        case Call(maker=maker, arguments=(), state=dict(state)) if _CLASSES.get(maker) in _SPACES:
            return _space(_CLASSES[maker], state)
        case Call(maker=("collections", "OrderedDict"), arguments=(), state=None, items=items):
            return _value(items)
        case Call(maker=(module, _)) if module.partition(".")[0] == "numpy":
            return _array(described)
        case Call(maker=("cloudpickle.cloudpickle" | "cloudpickle.cloudpickle_fast", _)):
            raise NeedsCode("a class or a function of its own")
        case Call():
            raise NeedsCode(f"an object of {_value(type(described)).__name__}")
        case type():
            raise NeedsCode(repr(".".join(vars(described)["maker"])))
        case set() | frozenset():
            raise NeedsCode("a set")
    return described


def _space(kind: type, state: dict[str, Any]) -> spaces.Space:
    if kind is spaces.Dict:  # From a list, as the order of the parts is that of the inputs.
        return spaces.Dict(list(_value(state["spaces"]).items()))
    if kind is spaces.Box:
        low, high = _value(state["low"]), _value(state["high"])
        return spaces.Box(low, high, dtype=low.dtype)
    if kind is ActionSpace:
        space = ActionSpace(_value(state["n"]), _value(state["rules_met"]))
        space.is_normalised = _value(state.get("is_normalised"))
        return space
    return spaces.Discrete(_value(state["n"]), start=_value(state["start"]))


def _array(call: Call) -> Any:
    """The ways in which NumPy 1 and 2 pickle numbers."""
    match call.maker[1], call.arguments, call.state:
        case "scalar", (kind, content), None:
            return np.frombuffer(content, _dtype(kind)).item()
        case "_frombuffer", (content, kind, shape, "C" | "F" as order), None:
            return np.frombuffer(content, _dtype(kind)).reshape(shape, order=order)
        case "_reconstruct", _, (
            1,
            shape,
            kind,
            is_fortran,
            content,
        ):
            flat = np.frombuffer(content, _dtype(kind))
            return flat.reshape(shape, order="F" if is_fortran else "C")
    raise NeedsCode("a NumPy object that is no plain array")


def _dtype(described: Any) -> np.dtype:
    match described:
        case Call(maker=("numpy", "dtype"), arguments=(str(code), *_), state=(_, str(order), *_)):
            if re.fullmatch(r"[<>|][biuf]\d", order + code):
                return np.dtype(order + code)
    raise NeedsCode("an array of other things than numbers")


def _weights(content: bytes) -> dict[str, torch.Tensor]:
    # Before 2.6, torch ran code from its older formats and from TorchScript despite `weights_only`.
    # So it is handed only the records of a plain state dict.
    plain = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as given, zipfile.ZipFile(plain, "w") as kept:
        for record in filter(_TENSOR_RECORDS.fullmatch, given.namelist()):
            kept.writestr(record, given.read(record))
    plain.seek(0)
    try:
        return torch.load(plain, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise NeedsCode("more than tensors among its weights") from None
