"""Any torch module as the policy. Torch runs the network alone, as the loss is compiled."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from spite_agents.models.format import Model
from spite_agents.models.torch import checks
from spite_agents.models.torch.building import load_weights, weights_of
from spite_agents.models.torch.contract import (
    initial_state,
    inputs_for,
    is_recurrent,
    state_critic,
)
from spite_env import InputError
from spite_env.encodings import each_part, state_layout
from spite_env.play import SingleAgentGames
from spite_train.algorithms import torch_learning
from spite_train.algorithms.interface import Arrays, under_prefix, with_prefix
from spite_train.algorithms.ppo.loss import Minibatch, masked_policy_losses, value_losses
from spite_train.algorithms.ppo.rollout import Rollout
from spite_train.algorithms.ppo.sampling import log_probs_of, sample_slots
from spite_train.algorithms.ppo.torch_optimiser import Optimiser
from spite_train.algorithms.torch_learning import as_plain_torch, torch_threads
from spite_train.settings.common import CommonSettings


class Seen(NamedTuple):
    observations: Any
    masks: Any
    full_states: Any  # Without columns, unless a critic reads them.


class Samples(NamedTuple):
    """A rollout as tensors on the device."""

    seen: Seen
    seats: Tensor
    ended: Tensor
    first_memories: Tensor


class _Loss(torch.autograd.Function):
    """Stands for the compiled loss. Given gradients itself, `backward` would import SymPy."""

    @staticmethod
    def forward(context: Any, gradients: list[Tensor], *outputs: Tensor) -> Tensor:
        context.gradients = gradients
        return outputs[0].new_zeros(())

    @staticmethod
    def backward(context: Any, _: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        return None, *context.gradients


class TorchPolicy:
    is_thread_safe = False

    def __init__(
        self, config: CommonSettings, model: Model, initial: Model | None, options: dict[str, Any]
    ) -> None:
        self._config, self._model, settings = config, model, config.section
        self._name, self.players = settings.network_for(config), model.rules.players
        self._device = torch_learning.find_device(config.device)
        with torch_threads(1):
            probe = checks.policy_probe(model.encoding)
            network = torch_learning.checked_network(
                model.code or self._name, model.encoding, options, probe, config.seed
            )
            if initial is not None:
                torch_learning.load_start(network, initial, model, "ppo")
        if is_recurrent(network) and settings.batch_size % settings.n_steps:
            raise InputError(
                f"{self._name} has memory, so a batch holds whole sequences: make ppo.batch_size "
                f"({settings.batch_size}) a multiple of ppo.n_steps ({settings.n_steps})"
            )
        self.network, self._critic = network.to(self._device), state_critic(network)
        self.optimiser = Optimiser(network.parameters(), settings.optimizer == "muon")
        # Freeing one large block tells glibc to keep such blocks. Else it maps each batch's
        # tensors afresh, and page faults take a third of the time.
        np.empty(31 << 20, np.uint8)

    @property
    def no_memory(self) -> np.ndarray:
        has_memory = is_recurrent(self.network)
        return _as_floats(initial_state(self.network)) if has_memory else np.zeros(0, np.float32)

    @contextlib.contextmanager
    def running(self, steps: int) -> Iterator[None]:
        plain = as_plain_torch(self._config, self._name, steps, self._device)
        with plain if self._model.code else torch_threads(self._config.threads):
            self.network.train(False)
            yield

    def empty_seen(self, column: Callable[..., np.ndarray]) -> Seen:
        encoding, hidden = self._model.encoding, state_layout(self.players).size
        return Seen(
            each_part(lambda part: column(part.dtype, *part.shape), encoding.layout),
            column(np.bool_, encoding.slots),
            column(np.float32, hidden * (self._critic is not None)),
        )

    @torch.no_grad()
    def act(
        self, games: SingleAgentGames, now: Rollout, draws: np.ndarray, memories: np.ndarray
    ) -> None:
        games.show(now.seen.observations, now.seen.masks.view(np.int8))
        if self._critic:
            now.seen.full_states[:] = games.states()
        observations, masks, full_states = (each_part(self._on_device, each) for each in now.seen)
        observations = inputs_for(self.network, observations)
        if memories.size:
            movers = np.arange(len(draws)), now.seats
            logits, values, memory = self.network(
                observations, masks, self._on_device(memories[movers])
            )
            memories[movers] = _as_floats(memory)
        else:
            logits, values = self.network(observations, masks)
        now.values[:] = _as_floats(
            self._critic(observations, full_states) if self._critic else values
        )
        now.actions[:], now.log_probs[:] = sample_slots(
            _as_floats(logits), now.seen.masks, draws, self._config.threads
        )

    def backward(
        self, samples: Rollout, batches: Iterable[Minibatch], first_memories: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Dropout or a batch norm makes a network answer otherwise in training than it did in play.

        That is no change of policy. Such a network is held to what it answers, on the same
        minibatch and with the same draws, before the update.
        """
        seen = Seen(*(each_part(self._on_device, x) for x in samples.seen))
        masks = samples.seen.masks
        history = map(self._on_device, (samples.seats, samples.ended, first_memories))
        forward = partial(self._forward, Samples(seen, *history))
        self.network.train()

        first, *others = batches
        outputs = forward(first.indices)
        if differs := self._model.code and _differs(
            answers := _answers(outputs, masks, first), first
        ):
            first = _held_to(answers, first)
        terms = self._set_gradients(outputs, masks, first)
        if differs:
            with torch_learning.leaving_no_trace(self.network, self._device):
                later = [_answers(forward(each.indices), masks, each) for each in others]
        yield terms
        for index, batch in enumerate(others):
            batch = _held_to(later[index], batch) if differs else batch
            yield self._set_gradients(forward(batch.indices), masks, batch)

    def _set_gradients(
        self, outputs: list[Tensor], masks: np.ndarray, batch: Minibatch
    ) -> np.ndarray:
        logits, *values = map(_as_floats, outputs)
        terms, *gradients = masked_policy_losses(batch, logits, masks, self._config.threads)
        for each in values:
            gradients.append(np.empty_like(each))
            value_losses(batch, 0, each, gradients[-1], terms)
            batch = batch._replace(clip_range_vf=np.inf)  # A second head has no old values.
        for weights in self.optimiser.parameters:
            weights.grad = None
        _Loss.apply(list(map(self._on_device, gradients)), *outputs).backward()
        return terms

    def step(self, rate: float, max_grad_norm: float) -> None:
        self.optimiser.step(rate, max_grad_norm)

    def model(self) -> Model:
        return replace(self._model, weights=weights_of(self.network))

    def state(self) -> Arrays:
        return with_prefix("weights", weights_of(self.network)) | self.optimiser.state()

    def restore(self, state: Arrays) -> None:
        load_weights(self.network, under_prefix("weights", state))
        self.optimiser.restore(state)

    def _forward(self, samples: Samples, indices: np.ndarray) -> list[Tensor]:
        """Logits and values. After a critic's come the network's own, which serve `explain`."""
        pick = partial(torch.index_select, dim=0, index=self._on_device(indices))
        observations, masks = each_part(pick, samples.seen.observations), pick(samples.seen.masks)
        observations = inputs_for(self.network, observations)
        if samples.first_memories.numel():
            games = self._on_device(indices[: len(indices) // self._config.section.n_steps])
            history = pick(samples.seats), pick(samples.ended), samples.first_memories[games]
            logits, values = _unroll(self.network, observations, masks, *history)
        else:
            logits, values = self.network(observations, masks)
        if self._critic:
            return [logits, self._critic(observations, pick(samples.seen.full_states)), values]
        return [logits, values]

    def _on_device(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def _as_floats(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().contiguous().numpy(force=True)


def _answers(outputs: list[Tensor], masks: np.ndarray, batch: Minibatch) -> np.ndarray:
    """The log-probabilities of the minibatch's actions, and its values."""
    logits, values, *_ = map(_as_floats, outputs)
    taken = log_probs_of(logits, masks[batch.indices], batch.actions[batch.indices])
    return np.stack([taken, values])


def _differs(answers: np.ndarray, batch: Minibatch) -> bool:
    played = batch.old_log_probs[batch.indices], batch.old_values[batch.indices]
    return not np.allclose(answers, played, atol=1e-3)


def _held_to(answers: np.ndarray, batch: Minibatch) -> Minibatch:
    old = np.empty((2, len(batch.actions)), np.float32)
    old[:, batch.indices] = answers
    return batch._replace(old_log_probs=old[0], old_values=old[1])


def _unroll(
    network: nn.Module,
    observations: Any,
    masks: Tensor,
    seats: Tensor,
    ended: Tensor,
    memories: Tensor,
) -> list[Tensor]:
    """Logits and values of whole sequences, from each seat's memory as the rollout began."""
    games, outputs = len(memories), []
    rows, fresh = torch.arange(games, device=memories.device), initial_state(network).to(memories)
    for first in range(0, len(masks), games):
        now = slice(first, first + games)
        movers = rows, seats[now]
        *output, memory = network(
            each_part(itemgetter(now), observations), masks[now], memories[movers]
        )
        memories = memories.index_put(movers, memory.float())
        memories = fresh.where(ended[now].view(-1, *[1] * (memories.ndim - 1)), memories)
        outputs.append(output)
    return list(map(torch.cat, zip(*outputs, strict=True)))
