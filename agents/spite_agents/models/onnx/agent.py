"""Plays an exported `.onnx` file, without torch. `export` writes it."""

import functools
import json
import os
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnxruntime

from spite_agents.models.extras import NO_TELEMETRY
from spite_agents.models.onnx.weights import read_with_weights
from spite_agents.models.scoring import ScoringAgent
from spite_agents.user_code.contents import digest_of_parts
from spite_env import InputError, Rules
from spite_env.encodings import Observation
from spite_env.inputs import ENVIRONMENT, check_version, warn
from spite_env.play import find_encoding

FORMAT_VERSION = 1
VERSION_KEY = "spite_env_format"

if os.environ.get(NO_TELEMETRY) == "1":  # That came too late if the user had imported it already.
    onnxruntime.disable_telemetry_events()


class OnnxAgent(ScoringAgent):
    """`content` is the whole network, and refers to no other file."""

    def __init__(self, content: bytes, *, name: str, seed: int | None = None) -> None:
        self.content = content
        notes = self._session.get_modelmeta().custom_metadata_map
        if VERSION_KEY not in notes:
            raise InputError("it names no encoding; write the file with spite export")
        check_version("ONNX file", json.loads(notes[VERSION_KEY]), FORMAT_VERSION)
        if notes["environment"] != ENVIRONMENT:
            raise InputError(f"it was made for {notes['environment']}, and this is {ENVIRONMENT}")
        self._outputs = [each.name for each in self._session.get_outputs()]
        table = Rules(players=json.loads(notes.get("players", "2")), payoff_size=1)
        super().__init__(
            name=name,
            rules=Rules.parse(notes["rules"]) if notes["rules"] else None,
            encoding=find_encoding(notes["encoding"]).for_rules(table),
            scores_are_logits="logits" in self._outputs,
            seed=seed,
        )
        if "initial_state" in notes:
            self.remember_from(np.array(json.loads(notes["initial_state"]), np.float32))

    @classmethod
    def load(cls, path: Path, *, name: str, seed: int | None) -> Self:
        try:
            return cls(read_with_weights(path), name=name, seed=seed)
        except Exception as error:  # The runtime's errors share no base.
            raise InputError(f"cannot load {path} as an agent: {error}") from None

    def identity(self) -> str:
        return digest_of_parts([self.content])

    def check_assumed_rules(self, rules: Rules) -> None:
        if self.rules is None:
            warn(f"{self.name} records no rules to check: it plays {rules} unless you give --rules")

    @functools.cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # Errors are raised anyway.
        return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def score(self, observations: Observation, masks: np.ndarray, *states: np.ndarray) -> Any:
        given = (
            dict(observations) if isinstance(observations, dict) else {"observation": observations}
        )
        given |= zip(("mask", "state"), (masks, *states), strict=False)
        found = dict(zip(self._outputs, self._session.run(None, given), strict=True))
        return found[self._outputs[0]], found.get("values"), *(found["next_state"] for _ in states)
