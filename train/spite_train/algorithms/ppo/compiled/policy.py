"""Holds the weights, and spreads the kernels' work over threads."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from spite_agents.models.architecture import check_fit
from spite_agents.models.compiled.scorer import SPAN, Layout, new_block
from spite_agents.models.format import Model
from spite_env.encodings import shapes_of
from spite_env.engine import AGENT
from spite_env.jit import aligned_zeros, shares, side_by_side
from spite_env.play import SingleAgentGames, derive_seed
from spite_train.algorithms.interface import Arrays, under_prefix, with_prefix
from spite_train.algorithms.ppo.compiled import kernels
from spite_train.algorithms.ppo.compiled.backward import Gradients, transpose
from spite_train.algorithms.ppo.compiled.optimiser import Optimiser
from spite_train.algorithms.ppo.loss import Minibatch, new_terms
from spite_train.algorithms.ppo.rollout import Rollout
from spite_train.algorithms.ppo.sampling import Softmax
from spite_train.algorithms.starts import load_start
from spite_train.settings.common import CommonSettings


class CompiledPolicy:
    no_memory, is_thread_safe = np.zeros(0, np.float32), True

    def __init__(self, config: CommonSettings, model: Model, initial: Model | None) -> None:
        self._model, self._layout, self._threads = model, Layout(model), config.threads
        self.players, self._local, size = model.rules.players, threading.local(), self._layout.size
        self.scorer = self._layout.scorer(self._drawn(config.seed))
        if initial is not None:
            load_start(self._load, initial, model, "ppo")
        self.optimiser = Optimiser(
            self._layout, self.scorer.weights, config.section.optimizer == "muon"
        )
        self._parts = aligned_zeros(self._threads * size, np.float32).reshape(-1, size)
        self._transposed = aligned_zeros(size, np.float32)

    def _drawn(self, seed: int) -> Arrays:
        """From the ranges that torch gives a new `Linear`."""
        generator = np.random.default_rng(derive_seed(seed, AGENT))
        named = self._layout.named(np.empty(self._layout.size))
        return {
            name: generator.uniform(-1, 1, each.shape)
            / math.sqrt(named[name.replace("bias", "weight")].shape[1])
            for name, each in named.items()
        }

    def running(self, steps: int) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def empty_seen(self, column: Callable[..., np.ndarray]) -> kernels.Positions:
        shapes = shapes_of(self._model.encoding.layout)
        moves = column(np.int8, math.prod(shapes["moves"]) + SPAN)
        return kernels.Positions(column(np.float32, *shapes["table"]), moves, column(np.int64))

    def act(
        self, games: SingleAgentGames, now: Rollout, draws: np.ndarray, memories: np.ndarray
    ) -> None:
        given = games.games.records, games.slots, now.seen, draws
        outputs = now.actions, now.log_probs, now.values

        def work(_: int, part: slice) -> None:
            kernels.act(self.scorer, self._scratch(), *given, part.start, part.stop, *outputs)

        side_by_side(work, shares(len(draws), games.games.threads))

    def backward(
        self, samples: Rollout, batches: Iterable[Minibatch], first_memories: np.ndarray
    ) -> Iterator[np.ndarray]:
        def work(batch: Minibatch, terms: np.ndarray, index: int, part: slice) -> None:
            own = self._scratch()
            gradients = Gradients(self._parts[index], own.by_outputs, self._transposed)
            given = samples.seen, batch, part.start, part.stop
            kernels.add_gradients(self.scorer, own, gradients, *given, terms[index])

        self._parts[:] = 0  # The last update may have ended without a step.
        for batch in batches:
            transpose(self.scorer, self._transposed)
            terms = new_terms(self._threads)
            side_by_side(partial(work, batch, terms), shares(len(batch.indices), self._threads))
            yield terms.sum(0)

    def step(self, rate: float, max_grad_norm: float) -> None:
        self.optimiser.step(self._parts, rate, max_grad_norm)

    def model(self) -> Model:
        return replace(self._model, weights=self._named(self.scorer.weights))

    def state(self) -> Arrays:
        weights, optimiser = self._named(self.scorer.weights), self.optimiser
        arrays, step = with_prefix("weights", weights), np.array(optimiser.updates, np.float32)
        means, squares = self._named(optimiser.means), self._named(optimiser.squares)
        for index, name in enumerate(_in_torchs_order(weights)):
            moments = {"step": step, "exp_avg": means[name], "exp_avg_sq": squares[name]}
            arrays |= with_prefix(f"adam/{index}", moments)
        return arrays

    def restore(self, state: Arrays) -> None:
        weights, optimiser = under_prefix("weights", state), self.optimiser
        self._load(weights)
        if "adam/0/step" in state:  # Torch has no moments before its first step.
            optimiser.updates, names = state["adam/0/step"].item(), _in_torchs_order(weights)
            for key, flat in ("exp_avg", optimiser.means), ("exp_avg_sq", optimiser.squares):
                flat[:] = self._layout.flat(
                    {name: state[f"adam/{i}/{key}"] for i, name in enumerate(names)}
                )

    def _load(self, weights: Arrays) -> None:
        check_fit(
            weights, {name: list(x.shape) for name, x in self._named(self.scorer.weights).items()}
        )
        self.scorer.weights[:] = self._layout.flat(weights)

    def _named(self, flat: np.ndarray) -> Arrays:
        return {name: each.copy() for name, each in self._layout.named(flat).items()}

    def _scratch(self) -> kernels.Scratch:
        """This thread's."""
        if not vars(self._local):
            slots = self._model.encoding.slots
            block = new_block(self.scorer, kernels.BLOCK, slots)
            by_outputs = aligned_zeros(block.outputs.size, np.float32).reshape(block.outputs.shape)
            self._local.scratch = kernels.Scratch(block, by_outputs, Softmax.empty(slots))
        return self._local.scratch


def _in_torchs_order(names: Iterable[str]) -> list[str]:
    def place(name: str) -> tuple[str, int, bool]:
        part, layer, kind = name.split(".")
        return part, int(layer), kind == "bias"

    return sorted(names, key=place)
