"""An exported `.onnx` file, run without torch. `export` writes it."""

import functools
import json
import os
from typing import Any

import numpy as np
import onnxruntime

from spite_agents.models.extras import NO_TELEMETRY
from spite_agents.user_code.contents import digest_of_parts
from spite_env import InputError, Rules
from spite_env.inputs import ENVIRONMENT, check_version

FORMAT_VERSION = 1
VERSION_KEY = "spite_env_format"

if os.environ.get(NO_TELEMETRY) == "1":  # That came too late if the user had imported it already.
    onnxruntime.disable_telemetry_events()


class OnnxFile:
    """`content` is the whole network, and refers to no other file."""

    def __init__(self, content: bytes) -> None:
        self.content, self.fingerprint = content, digest_of_parts([content])
        self.notes = notes = dict(self._session.get_modelmeta().custom_metadata_map)
        if VERSION_KEY not in notes:
            raise InputError("it names no encoding; write the file with spite export")
        check_version("ONNX file", json.loads(notes[VERSION_KEY]), FORMAT_VERSION)
        if notes["environment"] != ENVIRONMENT:
            raise InputError(f"it was made for {notes['environment']}, and this is {ENVIRONMENT}")
        self.outputs = [each.name for each in self._session.get_outputs()]
        self.rules = Rules.parse(notes["rules"]) if notes["rules"] else None
        self.table = Rules(players=json.loads(notes.get("players", "2")), payoff_size=1)

    @functools.cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # Errors are raised anyway.
        return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def run(self, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return dict(zip(self.outputs, self._session.run(None, inputs), strict=True))

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        """That of a value network is a value function."""
        return self.run({"observation": observations})["values"]
