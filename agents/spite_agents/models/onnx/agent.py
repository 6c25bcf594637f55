"""Plays an exported policy."""

import json
from typing import Any

import numpy as np

from spite_agents.models.onnx.file import OnnxFile
from spite_agents.models.scoring import ScoringAgent
from spite_env import Rules
from spite_env.encodings import Observation
from spite_env.inputs import warn
from spite_env.play import find_encoding


class OnnxAgent(ScoringAgent):
    def __init__(self, file: OnnxFile, *, name: str, seed: int | None = None) -> None:
        self.file, self.exported = file, file.content
        super().__init__(
            name=name,
            rules=file.rules,
            encoding=find_encoding(file.notes["encoding"]).for_rules(file.table),
            scores_are_logits="logits" in file.outputs,
            seed=seed,
        )
        if "initial_state" in file.notes:
            self.remember_from(np.array(json.loads(file.notes["initial_state"]), np.float32))

    def identity(self) -> str:
        return self.file.fingerprint

    def check_assumed_rules(self, rules: Rules) -> None:
        if self.rules is None:
            warn(f"{self.name} records no rules to check: it plays {rules} unless you give --rules")

    def score(self, observations: Observation, masks: np.ndarray, *states: np.ndarray) -> Any:
        given = (
            dict(observations) if isinstance(observations, dict) else {"observation": observations}
        )
        found = self.file.run(given | dict(zip(("mask", "state"), (masks, *states), strict=False)))
        scores = found[self.file.outputs[0]]
        return scores, found.get("values"), *(found["next_state"] for _ in states)
