"""PPO with masks, for any network and encoding. Each iteration plays a rollout and learns from it.

The loss is that of sb3-contrib's MaskablePPO, and the tests hold it to that.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from spite_agents.models.format import Model
from spite_agents.models.torch.building import weights_of
from spite_agents.models.torch.contract import (
    initial_state,
    inputs_for,
    is_recurrent,
    mask_logits,
    state_critic,
)
from spite_env.encodings import Observation, each_part, state_layout
from spite_env.engine import TRAINING
from spite_env.play import Agent, derive_seed
from spite_train.algorithms import torch_learning
from spite_train.algorithms.interface import NETWORK, REWARD, Arrays, UserCode
from spite_train.algorithms.ppo.environment import Environment, RewardFunction
from spite_train.algorithms.ppo.network import make_networks
from spite_train.algorithms.ppo.replicas import Replicas
from spite_train.algorithms.ppo.sampling import sample_moves
from spite_train.algorithms.ppo.settings import PPOSettings
from spite_train.algorithms.torch_learning import TERMS, as_plain_torch, torch_threads
from spite_train.settings.common import CommonSettings


class Rollout(NamedTuple):
    """Arrays of [steps, games, ...] in play. In the update, tensors with a row for each sample."""

    observations: Any
    masks: Any
    full_states: Any  # Without columns, unless a critic reads them.
    seats: Any
    actions: Any
    log_probs: Any
    values: Any
    returns: Any
    rewards: Any  # For each seat.
    ended: Any

    def map(self, function: Callable[[Any], Any]) -> "Rollout":
        return Rollout(*(each_part(function, column) for column in self))


class Outputs(NamedTuple):
    """What a network makes of a minibatch."""

    logits: Tensor  # Masked.
    all_log_probs: Tensor
    log_probs: Tensor  # Of the actions that were taken.
    values: Tensor  # The critic's, if it has one that sees the full state.
    own_values: Tensor | None  # In that case.


class Minibatch(NamedTuple):
    indices: Tensor  # Among the samples. With memory, as [steps, games].
    advantages: Tensor
    baseline: Outputs | None  # What a change is measured from, if not from the rollout.


class PPO:
    def __init__(self, config: CommonSettings, initial: Model | None, code: UserCode) -> None:
        settings: PPOSettings = config.section
        self._settings, self._config, self.steps, self._has_started = settings, config, 0, False
        reward = RewardFunction(code[REWARD]) if REWARD in code else None
        if reward:  # One step of a few games, so that a mistake in it makes no run folder.
            (trial := Environment(7, config, reward)).reset(0)
            trial.step(trial.batch.time_step().masks.argmax(1))
        self._players = config.env.rules.players
        self.env = Environment(settings.n_envs, config, reward)

        self._device = torch_learning.find_device(config.device)
        count = config.threads if self._device.type == "cpu" and NETWORK not in code else 1
        with torch_threads(1):
            networks, self._model = make_networks(config, code.get(NETWORK), count)
            if initial is not None:
                torch_learning.load_start(networks[0], initial, self._model, "ppo")
            self.network = networks[0].to(self._device)
        self._replicas = Replicas(networks)
        self.optimiser = torch.optim.Adam(self.network.parameters(), eps=1e-5, fused=True)
        self.rollout = self._new_rollout(settings.n_steps, settings.n_envs)

    def learn(self) -> dict[str, float]:
        settings = self._settings
        rate = settings.rate_at(self.steps / self._config.total_steps)
        self.optimiser.param_groups[0]["lr"] = rate
        plain = as_plain_torch(self._config, str(settings.network), self.steps, self._device)
        with plain if self._model.code else torch_threads(1):
            self.collect()
            advantages = self.advantages(settings.gamma, settings.gae_lambda)
            metrics = self.update(advantages) | {"learning_rate": rate}
        self.steps += advantages.size
        if variance := self.rollout.returns.var():
            metrics["explained_variance"] = float(1 - advantages.var() / variance)
        return metrics | self.env.take_episode_means()

    # The rollout

    def collect(self) -> None:
        env, rollout = self.env, self.rollout
        self._replicas.set_training(False)
        if not self._has_started:
            self._start()
        self._first_memories = self._memories.clone()
        for step in range(self._settings.n_steps):
            self._act(env, self._memories, rollout, step)
            rollout.rewards[step], terminated, truncated = env.step(rollout.actions[step])
            rollout.ended[step] = terminated | truncated
            is_cut_short = ~terminated if step == self._settings.n_steps - 1 else truncated
            if len(rows := np.flatnonzero(is_cut_short)):
                rollout.rewards[step, rows] += self._bootstrap(rows)
            if len(rows := np.flatnonzero(rollout.ended[step])):
                env.redeal(rows)
                self._memories[rows] = self._no_memory()

    def _start(self) -> None:
        """The step count seeds it too, so that a resumed run meets new deals."""
        seed = derive_seed(self._config.seed, TRAINING, self.steps)
        self._generator, self._has_started = np.random.default_rng(seed), True
        self._generator.random(len(self._replicas))  # Unused, but each seed's run follows these.
        self.env.reset(seed)
        memory = self._no_memory()
        self._memories = memory.expand(self._settings.n_envs, self._players, *memory.shape).clone()

    def _act(self, env: Environment, memories: Tensor, rollout: Rollout, step: int) -> None:
        """Sample a move in each game, and record it with all that it was chosen from."""
        observations = each_part(itemgetter(step), rollout.observations)
        env.batch.show(observations, rollout.masks[step].view(np.int8))
        rollout.seats[step], games = env.seats, len(memories)
        if rollout.full_states.size:
            rollout.full_states[step] = env.batch.states()
        draws = self._generator.random(games)

        @torch.no_grad()
        def choose(network: nn.Module, part: slice) -> None:
            def take(array: np.ndarray) -> Tensor:
                return torch.from_numpy(array[part]).to(self._device)

            seen = inputs_for(network, each_part(take, observations))
            masks = take(rollout.masks[step])
            if is_recurrent(network):
                movers = torch.arange(len(masks)), take(rollout.seats[step])
                logits, values, memory = network(seen, masks, memories[part][movers])
                memories[part][movers] = memory.float()
            else:
                logits, values = network(seen, masks)
            if rollout.full_states.size:
                values = state_critic(network)(seen, take(rollout.full_states[step]))
            scores = logits.float().contiguous().numpy(force=True)
            chosen = sample_moves(scores, rollout.masks[step, part], draws[part])
            rollout.actions[step, part], rollout.log_probs[step, part] = chosen
            rollout.values[step, part] = values.float().cpu().numpy()

        self._replicas.map(choose, games, games)
        if not np.isfinite(rollout.log_probs[step]).all():
            raise FloatingPointError("the policy's probabilities became NaN")

    def _bootstrap(self, rows: np.ndarray) -> np.ndarray:
        """For games that are cut short: the discounted value of each seat's next decision.

        A seat that waits for another of the learner's has no decision yet. A copy of its game is
        played on until it has, and its rewards on the way count too.
        """
        returns, places = np.zeros((len(rows), self._players), np.float32), np.arange(len(rows))
        env, memories = self.env.fork(rows), self._memories[rows]
        waits = env.has_moved.copy()
        while True:
            self._act(env, memories, ahead := self._new_rollout(1, len(places)), 0)
            movers = places, ahead.seats[0]
            returns[movers] += self._settings.gamma * ahead.values[0] * waits[movers]
            waits[movers] = False
            if not len(rows := np.flatnonzero(waits[places].any(1))):
                return returns
            rewards, terminated, _ = env.step(ahead.actions[0], rows)
            returns[places] += rewards * waits[places]
            waits[places[terminated]] = False
            if not len(rows := np.flatnonzero(waits[places].any(1))):
                return returns
            env, memories, places = env.fork(rows), memories[rows], places[rows]

    # The advantages

    def advantages(self, gamma: float, gae_lambda: float) -> np.ndarray:
        """GAE along each seat's own decisions. A seat earns its rewards until its next one."""
        rollout, games = self.rollout, self.env.games.all_rows
        advantages = np.empty_like(rollout.values)
        returns = np.zeros_like(rollout.rewards[0])  # The λ-return of each seat's latest move.
        for step in reversed(range(len(advantages))):
            returns[rollout.ended[step]] = 0
            returns += rollout.rewards[step]
            movers, values = (games, rollout.seats[step]), rollout.values[step]
            advantages[step] = returns[movers] - values
            returns[movers] = gamma * (values + gae_lambda * advantages[step])
        return advantages

    # The update

    def update(self, advantages: np.ndarray) -> dict[str, float]:
        settings, history = self._settings, []
        self.rollout.returns[:] = advantages + self.rollout.values
        self._samples, flat_advantages = self.rollout.map(self._flat), self._flat(advantages)
        self._replicas.set_training(True)
        for indices, baseline in self._with_baselines(self._shuffled_indices()):
            own = flat_advantages[indices]
            if settings.normalize_advantage and own.numel() > 1:
                own = (own - own.mean()) / (own.std() + 1e-8)
            self.optimiser.zero_grad()
            work = partial(self._backward, Minibatch(indices, own, baseline))
            shares = self._replicas.map(work, indices.shape[-1], indices.numel())
            self._replicas.gather_gradients()
            history.append(terms := torch.stack(shares).sum(0))
            if settings.target_kl and terms[TERMS.index("approx_kl")] > 1.5 * settings.target_kl:
                break
            nn.utils.clip_grad_norm_(self.network.parameters(), settings.max_grad_norm)
            self.optimiser.step()
        return dict(zip(TERMS, torch.stack(history).mean(0).tolist(), strict=True))

    def _shuffled_indices(self) -> Iterator[Tensor]:
        """Those of each minibatch. With memory, whole games are shuffled."""
        settings = self._settings
        indices, size = torch.arange(settings.n_steps * settings.n_envs), settings.batch_size
        if is_recurrent(self.network):
            indices, size = indices.view(settings.n_steps, -1), size // settings.n_steps
        for _ in range(settings.n_epochs):
            order = torch.from_numpy(self._generator.permutation(indices.shape[-1]))
            yield from indices[..., order].to(self._device).split(size, -1)

    def _backward(self, minibatch: Minibatch, network: nn.Module, part: slice) -> Tensor:
        """Add to the network's gradients those of one part of a minibatch. Gives its `TERMS`."""
        settings, advantages = self._settings, minibatch.advantages[..., part].flatten()
        played, new = self._forward(network, minibatch.indices[..., part])
        old, values = minibatch.baseline or played, new.values

        log_ratios = new.log_probs - old.log_probs
        ratios, clip = log_ratios.exp(), settings.clip_range
        surrogates = advantages * ratios, advantages * ratios.clamp(1 - clip, 1 + clip)
        policy_loss = -torch.min(*surrogates).sum()
        entropy_loss = (new.logits.softmax(1) * new.all_log_probs).sum()

        value_loss = values.new_zeros(())
        if new.own_values is not None:  # They still learn, for `explain`.
            value_loss = (new.own_values - played.returns).square().sum()
        if limit := settings.clip_range_vf:
            values = old.values + (values - old.values).clamp(-limit, limit)
        value_loss = value_loss + (values - played.returns).square().sum()

        loss = policy_loss + settings.ent_coef * entropy_loss + settings.vf_coef * value_loss
        (loss / minibatch.indices.numel()).backward()
        with torch.no_grad():
            kl, clipped = (ratios - 1 - log_ratios).sum(), ((ratios - 1).abs() > clip).sum()
            terms = loss, policy_loss, value_loss, entropy_loss, kl, clipped
            return torch.stack(terms) / minibatch.indices.numel()

    def _forward(self, network: nn.Module, indices: Tensor) -> tuple[Rollout, Outputs]:
        played = self._samples.map(partial(torch.index_select, dim=0, index=indices.flatten()))
        seen = inputs_for(network, played.observations)
        if is_recurrent(network):
            logits, values = _unroll(network, seen, played, self._first_memories[indices[0]])
        else:
            logits, values = network(seen, played.masks)
        logits, values, own_values = _masked(logits.float(), played.masks), values.float(), None
        if critic := state_critic(network):
            values, own_values = critic(seen, played.full_states).float(), values
        log_probs = logits.log_softmax(1)
        taken = log_probs.gather(1, played.actions[:, None])[:, 0]
        return played, Outputs(logits, log_probs, taken, values, own_values)

    # For a user's network

    def _with_baselines(self, indices: Iterator[Tensor]) -> Iterable[tuple[Tensor, Outputs | None]]:
        """Dropout or a batch norm makes a network answer otherwise in training than it did in play.

        That is no change of policy. Such a network is held to what it answers, on the same
        minibatch and with the same draws, before the update.
        """
        if not self._model.code:
            return ((each, None) for each in indices)
        first, *others = indices
        with torch_learning.leaving_no_trace(self.network, self._device):
            played, new = self._forward(self.network, first)
            pairs = (new.log_probs, played.log_probs), (new.values, played.values)
            if all(one.allclose(other, atol=1e-3) for one, other in pairs):
                return [(each, None) for each in (first, *others)]
            rest = [(each, self._forward(self.network, each)[1]) for each in others]
        return [(first, new), *rest]

    # For the runner

    def set_opponent(self, opponent: Agent) -> None:
        self.env.batch.set_opponent(opponent)

    def model(self) -> Model:
        return replace(self._model, weights=weights_of(self.network))

    def state(self) -> Arrays:
        return torch_learning.state_of(self.steps, self.network, self.optimiser)

    def restore(self, state: Arrays) -> None:
        self.steps = torch_learning.restore(state, self.network, self.optimiser)

    def _new_rollout(self, steps: int, games: int) -> Rollout:
        def empty(dtype: Any, *shape: int) -> np.ndarray:
            return np.empty((steps, games, *shape), dtype)

        encoder, has_critic = self.env.batch.encoder, state_critic(self.network) is not None
        shapes = encoder.empty_observations(0)
        return Rollout(
            observations=each_part(lambda part: empty(part.dtype, *part.shape[1:]), shapes),
            masks=empty(np.bool_, encoder.slots),
            full_states=empty(np.float32, state_layout(self._players).size * has_critic),
            rewards=empty(np.float32, self._players),
            ended=empty(np.bool_),
            **{name: empty(np.int64) for name in ("seats", "actions")},
            **{name: empty(np.float32) for name in ("log_probs", "values", "returns")},
        )

    def _no_memory(self) -> Tensor:
        memory = initial_state(self.network) if is_recurrent(self.network) else torch.zeros(0)
        return memory.detach().to(self._device)

    def _flat(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).flatten(0, 1).to(self._device)


def _masked(logits: Tensor, masks: Tensor) -> Tensor:
    """Adding is several times quicker than selecting, but would let an infinity through."""
    if logits.detach().sum().isfinite():
        return logits + masks.view(torch.uint8).float().sub_(1).mul_(1e9)
    return mask_logits(logits, masks)


def _unroll(network: nn.Module, seen: Observation, played: Rollout, memories: Tensor) -> list:
    """Logits and values of whole sequences, from each seat's memory as the rollout began."""
    games, outputs = len(memories), []
    rows, fresh = torch.arange(games, device=memories.device), initial_state(network).to(memories)
    for first in range(0, len(played.masks), games):
        now = slice(first, first + games)
        movers, observations = (rows, played.seats[now]), each_part(itemgetter(now), seen)
        *output, memory = network(observations, played.masks[now], memories[movers])
        memories = memories.index_put(movers, memory.float())
        memories = fresh.where(played.ended[now].view(-1, *[1] * (memories.ndim - 1)), memories)
        outputs.append(output)
    return list(map(torch.cat, zip(*outputs, strict=True)))
