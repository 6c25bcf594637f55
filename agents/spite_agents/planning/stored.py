"""A user's value network as a planning agent: from a saved model, and to and from an ONNX file."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from spite_agents.models.format import Model
from spite_agents.models.loading import saved_values
from spite_agents.planning.batched import PlanningAgent, ask, module_in
from spite_agents.planning.champion.dense import ENDINGS, VERSION
from spite_agents.planning.packing import observations_of, pack
from spite_agents.planning.turn_endings import check_cap
from spite_env import InputError, Rules
from spite_env.inputs import check_version
from spite_env.play import GameArray, Greedy

if TYPE_CHECKING:
    from spite_agents.models.onnx.file import OnnxFile

CHECKED_GAMES, CHECKED_TURNS, CHECKED_CAP = 8, 40, 4
_FEATURES = "list of the endings' features"


def agent_of_model(model: Model, trust_code: bool, *, name: str, seed: int | None) -> PlanningAgent:
    check_version(_FEATURES, model.architecture.get("features"), VERSION)
    features = ENDINGS.for_rules(model.rules)
    values = saved_values(model, features, trust_code, name=name, seed=seed)
    terms: dict[str, Any] = {"features": features, "rules": model.rules, "model": model}
    return PlanningAgent(values, name=name, unit=model.architecture.get("unit", ""), **terms)


def agent_of_file(file: "OnnxFile", name: str) -> PlanningAgent:
    check_version(_FEATURES, json.loads(file.notes["features"]), VERSION)
    agent = PlanningAgent(
        file,
        name=name,
        cap=check_cap(json.loads(file.notes["cap"])),
        unit=file.notes["unit"],
        features=ENDINGS.for_rules(file.table),
        rules=file.rules,
    )
    return agent.replace(exported=file.content)


def some_endings(rules: Rules) -> np.ndarray:
    """The observations of one ending each of a few games, to try a network on."""
    games = GameArray(16, rules=rules).start(np.arange(16))
    packed = pack(games.states(games.all_rows), features := ENDINGS.for_rules(rules), 1)
    return observations_of(packed.codes[packed.starts[:-1]], features)


def as_file(agent: PlanningAgent, name: str) -> tuple[bytes, int]:
    """The file's content, and on how many endings it was checked."""
    from spite_agents.models.onnx.export import values_to_onnx

    value = agent.value.module if agent.model else agent.value  # type: ignore[attr-defined]
    if module_in(value) is not value:
        raise InputError(f"{name} cannot be exported, as its value function is no torch module")
    rules = agent.rules or Rules()
    features, greedy, seen = agent.features_at(rules), Greedy(), []
    games = GameArray(CHECKED_GAMES, rules=rules).start(np.arange(CHECKED_GAMES))
    for _ in range(CHECKED_TURNS):
        rows = np.append(*(games.rows_to_move(games.all_rows, learner=x) for x in (True, False)))
        seen.append(pack(games.states(rows), features, CHECKED_CAP).codes)
        greedy.play_turns(games, rows)
    observations = observations_of(np.concatenate(seen), features)
    try:
        ask(value, observations[:2].copy())
    except RuntimeError as error:
        raise InputError(
            f"{name} failed on the endings of {rules.players} players: {error}. If it is for more, "
            "give save_model that table's rules, and export the folder"
        ) from error
    notes = {"features": str(VERSION), "cap": str(agent.cap), "unit": agent.unit}
    content = values_to_onnx(value, name, observations, features, agent.rules, notes)
    return content, len(observations)
