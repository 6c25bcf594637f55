"""Writes a network as one ONNX file, once that file is seen to score as the network does."""

import contextlib
import copy
import io
import json
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnxscript  # noqa: F401 (torch would miss it only halfway through an export)
import torch
from torch import Tensor, nn
from torch.distributions import Bernoulli, Distribution
from torch.overrides import TorchFunctionMode

from spite_agents.models.numpy_agents import ActionFeatureAgent, LayersAgent
from spite_agents.models.onnx.agent import OnnxAgent
from spite_agents.models.onnx.file import FORMAT_VERSION, VERSION_KEY, OnnxFile
from spite_agents.models.scoring import ScoringAgent
from spite_agents.models.torch.action_features import ActionFeatureNetwork
from spite_agents.models.torch.agent import SavedTorchAgent, TorchAgent
from spite_agents.models.torch.contract import mask_logits, unwrapped
from spite_env import GameBatch, InputError, Rules
from spite_env.encodings import parts_of, pick, shapes_of
from spite_env.inputs import ENVIRONMENT
from spite_env.play import Agent, FeatureSet, any_table_for, check_observations, describe_error

OPSET = 18
CHECKED_GAMES, CHECKED_STEPS = 24, 120
TOLERANCE = 1e-3  # As a share of the score, or of 1 if that is more.


class _Graph(nn.Module):
    """From the file's inputs to its outputs."""

    def __init__(self, agent: TorchAgent) -> None:
        super().__init__()
        self.network, self._scores = copy.deepcopy(agent).module.cpu(), agent.scores_of
        shapes = shapes_of(agent.encoding.observation_space)
        parts = list(shapes) if isinstance(shapes, dict) else ["observation"]
        self.names = [*parts, "mask", *["state"] * (agent.first_state is not None)]

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        given = dict(zip(self.names, inputs, strict=True))
        mask, states = given.pop("mask"), [given.pop("state")] if "state" in given else []
        scores, *others = self._scores(self.network, given.get("observation", given), mask, *states)
        return [mask_logits(scores, mask), *(each for each in others if each is not None)]


class _ValueGraph(nn.Module):
    names = ("observation",)

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = copy.deepcopy(unwrapped(network)).cpu()

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        return [self.network(inputs[0]).float().flatten()]


class _TypeWatch(TorchFunctionMode):
    """Within `with`, it notes the type of each tensor that torch makes."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[torch.dtype] = set()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        if isinstance(result, Tensor):
            self.seen.add(result.dtype)
        return result


def to_onnx(agent: Agent, name: str) -> tuple[bytes, int]:
    """The file's content, and on how many positions it was checked."""
    live = _live_network(agent, name)
    try:
        positions = list(_positions(live))
    except RuntimeError as error:
        if not live.fits_any_table:
            raise
        raise InputError(
            f"{name} failed on the observations of two players: {error}. If it is for more, give "
            "as_agent that table's encoding, from for_rules(rules)"
        ) from error
    try:
        return _checked_file(live, name, positions), CHECKED_GAMES * CHECKED_STEPS
    except InputError:
        _refuse_half_precision(live, name, positions[-1])
        raise


def _checked_file(live: TorchAgent, name: str, positions: list[Any]) -> bytes:
    with _converting(name):
        content = _convert_policy(live, *positions[-1])
        exported = OnnxAgent(OnnxFile(content), name=name)
        # Of other sizes than the one that was traced.
        questions = [
            [pick(each, slice(1 + n % CHECKED_GAMES)) for each in question]
            for n, question in enumerate(positions)
        ]
        questions += positions
        answers = [exported.score(*question) for question in questions]
    for question, answer in zip(questions, answers, strict=True):
        masks, (scores, *others) = question[1], live.score(*question)
        _require_same(name, [scores[masks], *others], [answer[0][masks], *answer[1:]])
    return content


def values_to_onnx(
    network: Any,
    name: str,
    observations: np.ndarray,
    features: FeatureSet,
    rules: Rules | None,
    notes: dict[str, str],
) -> bytes:
    """For a network that values endings, which is checked on those observations."""
    graph = _ValueGraph(network).eval()
    with _converting(name), torch.no_grad():
        content = _convert(graph, [observations], ["values"], _notes(features, rules) | notes)
        file, parts = OnnxFile(content), (observations[:1], observations[1:])
        own = [graph([torch.tensor(part)])[0].numpy() for part in parts]
        answers = list(map(file, parts))
    _require_same(name, own, answers)
    return content


@contextlib.contextmanager
def _converting(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = describe_error(error.__cause__ or error).strip().partition("\n")[0]  # type: ignore[arg-type]
        raise InputError(
            f"{name} cannot be exported, as torch cannot convert it: {cause}"
        ) from error


def _refuse_half_precision(agent: ScoringAgent, name: str, position: list[Any]) -> None:
    with _TypeWatch() as watch:
        agent.score(*position)
    for dtype in watch.seen & {torch.bfloat16, torch.float16}:
        raise InputError(
            f"{name} cannot be exported, as it computes in {dtype}, and onnxruntime does not give "
            "the same scores in that; export it with float32 weights and without autocast"
        )


def _live_network(agent: Agent, name: str) -> TorchAgent:
    if isinstance(agent, LayersAgent):
        agent = SavedTorchAgent(agent.model, name=name)
    parts = agent.module.modules() if isinstance(agent, TorchAgent) else []
    if isinstance(agent, ActionFeatureAgent) or any(
        isinstance(p, ActionFeatureNetwork) for p in parts
    ):
        raise InputError(
            f"{name} cannot be exported, as ActionFeatureNetwork works out its features outside "
            "torch; train on another encoding, as ppo-moves does"
        )
    if not isinstance(agent, TorchAgent):
        raise InputError(f"{name} cannot be exported, as it is not a torch network")
    return agent


def _positions(agent: ScoringAgent) -> Iterator[list[Any]]:
    """The arguments of `score` at each step of some games that the agent plays against itself."""
    rules = agent.rules or any_table_for(agent.encoding)
    batch = GameBatch(CHECKED_GAMES, seed=0, rules=rules, encoding=agent.encoding)
    generator = np.random.default_rng(0)
    states = [] if agent.first_state is None else [np.stack([agent.first_state] * len(batch))]
    for _ in range(CHECKED_STEPS):
        observations, masks = (
            check_observations(agent.encoding, batch.observe()),
            batch.action_mask(),
        )
        yield [observations, masks, *states]
        scores, _, *states = agent.score(observations, masks, *states)
        noisy = np.where(masks, scores + generator.gumbel(size=masks.shape), -np.inf)
        _, terminated, truncated = batch.step(noisy.argmax(1))
        batch.reset(terminated | truncated)


def _convert_policy(agent: TorchAgent, observations: Any, *others: np.ndarray) -> bytes:
    outputs = ["logits" if agent.can_sample else "action_values", "values", "next_state"]
    notes = _notes(agent.encoding, agent.rules)
    if agent.first_state is not None:
        notes["initial_state"] = json.dumps(agent.first_state.tolist())
    return _convert(_Graph(agent).eval(), [*parts_of(observations), *others], outputs, notes)


def _notes(features: FeatureSet, rules: Rules | None) -> dict[str, str]:
    notes = {VERSION_KEY: str(FORMAT_VERSION), "environment": ENVIRONMENT}
    notes |= {"encoding": features.name, "rules": str(rules or "")}
    return notes | ({"players": str(features.players)} if features.players > 2 else {})


def _convert(graph: Any, arrays: list[Any], outputs: list[str], notes: dict[str, str]) -> bytes:
    inputs = [torch.tensor(each) for each in arrays]
    with _quietly(), _unvalidated():
        program: Any = torch.onnx.export(
            graph,
            (inputs,),
            input_names=graph.names,
            output_names=outputs[: len(graph(inputs))],
            dynamic_shapes=([{0: "games"} for _ in inputs],),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # Stack traces, with the exporter's own paths.
    for key, value in notes.items():
        model.metadata_props.add(key=key, value=value)
    return model.SerializeToString()


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter logs and warns of its own affairs, and the check says all that matters."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(before)


@contextlib.contextmanager
def _unvalidated() -> Iterator[None]:
    """A distribution's checks branch on values, which no graph can."""
    try:
        Bernoulli(probs=2.0)  # Torch has no public way to ask whether they are on.
        were_on = False
    except ValueError:
        were_on = True
    Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        Distribution.set_default_validate_args(were_on)


def _require_same(name: str, live: Any, exported: Any) -> None:
    for own, other in zip(live, exported, strict=True):
        if own is not None and not np.allclose(other, own, rtol=TOLERANCE, atol=TOLERANCE):
            raise InputError(
                f"{name} cannot be exported: on real positions the file's outputs differ from the "
                f"network's by up to {np.abs(own - other).max():.3g}. Does it draw random numbers, "
                "or work anything out outside torch?"
            )
