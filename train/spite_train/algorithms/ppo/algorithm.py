"""PPO with masks, for any network and encoding. Each iteration plays a rollout and learns from it.

The loss is that of sb3-contrib's MaskablePPO, and the tests hold it to that.
"""

import contextlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from spite_agents.model import Model
from spite_agents.networks.agent import mask_logits
from spite_agents.networks.building import load_weights, weights_of
from spite_agents.networks.contract import initial_state, inputs_for, is_recurrent, state_critic
from spite_agents.networks.generator import seeded
from spite_agents.user_code.code import describe_own_error
from spite_env.encodings.encoding import Observation, each_part
from spite_env.engine.generator import AGENT, TRAINING
from spite_env.engine.state import PLAYERS
from spite_env.errors import is_out_of_memory
from spite_env.play.adapters import AgentError
from spite_env.play.agent import Agent
from spite_env.play.seeds import derive_seed
from spite_train.algorithms import torch_learning
from spite_train.algorithms.ppo.recipe import Recipe
from spite_train.algorithms.ppo.rollout import Rollout
from spite_train.algorithms.ppo.sampling import sample_moves
from spite_train.algorithms.ppo.table import Table
from spite_train.algorithms.ppo.team import Team
from spite_train.algorithms.torch_learning import TERMS
from spite_train.config.schema import Config
from spite_train.run.checkpoint import under_prefix, with_prefix
from spite_train.run.kept.needs import CodeFailure


class Samples(NamedTuple):
    """Tensors with a row for each sample."""

    observations: Observation
    masks: Tensor
    full_states: Tensor
    actions: Tensor
    log_probs: Tensor
    values: Tensor
    returns: Tensor
    seats: Tensor
    ended: Tensor


class Answers(NamedTuple):
    """What a network makes of some samples."""

    logits: Tensor  # Masked.
    all_log_probs: Tensor
    log_probs: Tensor  # Of the actions that were taken.
    values: Tensor  # The critic's, if it has one that sees the full state.
    own_values: Tensor | None  # In that case.


class PPO:
    def __init__(self, config: Config, initial: Model | None) -> None:
        self._config, self._settings, self._recipe = config, config.ppo, Recipe(config)
        self._device = torch_learning.find_device(config.device)
        helpers = (
            config.threads - 1 if self._device.type == "cpu" and self._recipe.is_shipped else 0
        )
        with torch_learning.torch_threads(1):
            self.network = self._recipe.start(initial).to(self._device)
            replicas = [self._recipe.copy(weights_of(self.network)) for _ in range(helpers)]
        self._team = Team(self.network, replicas)
        self.optimiser = torch.optim.Adam(self.network.parameters(), eps=1e-5, fused=True)
        games, options = config.ppo.n_envs, config.env.keywords()
        self.table = Table(games, options, self._recipe.reward, threads=config.threads)
        self.rollout = self._new_rollout(config.ppo.n_steps, games)
        self.steps, self._has_started = 0, False

    def learn(self) -> dict[str, float]:
        settings = self._settings
        rate = settings.rate_at(self.steps / self._config.total_steps)
        self.optimiser.param_groups[0]["lr"] = rate
        with torch_learning.torch_threads(1) if self._recipe.is_shipped else self._as_plain_torch():
            self.collect()
            advantages = self.rollout.advantages(settings.gamma, settings.gae_lambda)
            metrics = self.update(advantages) | {"learning_rate": rate}
        self.steps += advantages.size
        if variance := (advantages + self.rollout.values).var():
            metrics["explained_variance"] = float(1 - advantages.var() / variance)
        return metrics | self.table.take_episode_means()

    @contextlib.contextmanager
    def _as_plain_torch(self) -> Iterator[None]:
        """A user's network has torch's own threads and generator, and answers for what fails."""
        config = self._config
        seed = derive_seed(derive_seed(config.seed, AGENT), TRAINING, self.steps)
        try:
            with seeded(seed, self._device), torch_learning.torch_threads(config.threads):
                yield
        except (FloatingPointError, AgentError, CodeFailure):
            raise
        except Exception as error:
            if is_out_of_memory(error):
                raise
            problem = f"failed after step {self.steps:,}: {describe_own_error(error)}"
            raise CodeFailure(f"the network {config.network} {problem}") from error

    # Playing

    def collect(self) -> None:
        table, rollout = self.table, self.rollout
        self._team.set_training(False)
        if not self._has_started:
            self._start()
        self._first_memories = self._memories.clone()
        for step in range(self._settings.n_steps):
            self._choose(table, self._memories, rollout, step)
            rollout.rewards[step], terminated, truncated = table.play(rollout.actions[step])
            rollout.ended[step] = terminated | truncated
            is_cut_short = ~terminated if step == self._settings.n_steps - 1 else truncated
            if len(rows := np.flatnonzero(is_cut_short)):
                rollout.rewards[step, rows] += self._still_to_come(rows)
            if len(rows := np.flatnonzero(rollout.ended[step])):
                table.deal_again(rows)
                self._memories[rows] = self._no_memory()

    def _start(self) -> None:
        """The step count seeds it too, so that a resumed run meets new deals."""
        seed = derive_seed(self._config.seed, TRAINING, self.steps)
        self._generator, self._has_started = np.random.default_rng(seed), True
        self._generator.random(len(self._team))  # Unused, but each seed's run follows these draws.
        self.table.start(seed)
        memory = self._no_memory()
        self._memories = memory.expand(self._settings.n_envs, PLAYERS, *memory.shape).clone()

    def _choose(self, table: Table, memories: Tensor, rollout: Rollout, step: int) -> None:
        """Sample a move in each game, and record it with all that it was chosen from."""
        observations = each_part(lambda part: part[step], rollout.observations)
        table.show(observations, rollout.masks[step])
        rollout.seats[step], games = table.seats, len(memories)
        if rollout.full_states.size:
            rollout.full_states[step] = table.states()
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

        self._team.map(choose, games, games)
        if not np.isfinite(rollout.log_probs[step]).all():
            raise FloatingPointError("the policy's probabilities became NaN")

    def _still_to_come(self, rows: np.ndarray) -> np.ndarray:
        """For games that are cut short: the discounted value of each seat's next decision.

        A seat that waits for the learner's other one has no decision yet. A copy of its game is
        played on until it has, and what it is paid on the way counts too.
        """
        worth, places = np.zeros((len(rows), PLAYERS), np.float32), np.arange(len(rows))
        table, memories = self.table.fork(rows), self._memories[rows]
        waits = table.has_moved.copy()
        while True:
            look = self._new_rollout(1, len(places))
            self._choose(table, memories, look, 0)
            movers = places, look.seats[0]
            worth[movers] += self._settings.gamma * look.values[0] * waits[movers]
            waits[movers] = False
            if not len(rows := np.flatnonzero(waits[places].any(1))):
                return worth
            rewards, terminated, _ = table.play(look.actions[0], rows)
            worth[places] += rewards * waits[places]
            waits[places[terminated]] = False
            if not len(rows := np.flatnonzero(waits[places].any(1))):
                return worth
            table, memories, places = table.fork(rows), memories[rows], places[rows]

    # Learning

    def update(self, advantages: np.ndarray) -> dict[str, float]:
        settings, rollout, history = self._settings, self.rollout, []
        columns = {"returns": advantages + rollout.values, **vars(rollout)}
        samples = Samples(*(each_part(self._flat, columns[name]) for name in Samples._fields))
        all_advantages = self._flat(advantages)
        self._team.set_training(True)
        for batch, baseline in self._with_baselines(samples, self._batches()):
            gains = all_advantages[batch]
            if settings.normalize_advantage and gains.numel() > 1:
                gains = (gains - gains.mean()) / (gains.std() + 1e-8)
            self.optimiser.zero_grad()
            work = partial(self._backward, samples, batch, gains, baseline)
            terms = torch.stack(self._team.map(work, batch.shape[-1], batch.numel())).sum(0)
            self._team.gather_gradients()
            history.append(terms)
            if settings.target_kl and terms[TERMS.index("approx_kl")] > 1.5 * settings.target_kl:
                break
            nn.utils.clip_grad_norm_(self.network.parameters(), settings.max_grad_norm)
            self.optimiser.step()
        return dict(zip(TERMS, torch.stack(history).mean(0).tolist(), strict=True))

    def _batches(self) -> Iterator[Tensor]:
        """The samples' numbers: shuffled, or with memory as [steps, games] for shuffled games."""
        settings = self._settings
        numbers, size = torch.arange(settings.n_steps * settings.n_envs), settings.batch_size
        if is_recurrent(self.network):
            numbers, size = numbers.view(settings.n_steps, -1), size // settings.n_steps
        for _ in range(settings.n_epochs):
            order = torch.from_numpy(self._generator.permutation(numbers.shape[-1]))
            yield from numbers[..., order].to(self._device).split(size, -1)

    def _with_baselines(
        self, samples: Samples, batches: Iterator[Tensor]
    ) -> Iterable[tuple[Tensor, Answers | None]]:
        """Dropout or a batch norm makes a network answer otherwise in training than it did in play.

        That is no change of policy. Such a network is held to what it answers, on the same batch
        and with the same draws, before the update.
        """
        if self._recipe.is_shipped:
            return ((batch, None) for batch in batches)
        first, *others = batches
        with torch_learning.rehearsing(self.network, self._device):
            old, now = self._answers(self.network, samples, first)
            pairs = (now.log_probs, old.log_probs), (now.values, old.values)
            if all(one.allclose(other, atol=1e-3) for one, other in pairs):
                return [(batch, None) for batch in (first, *others)]
            rest = [(batch, self._answers(self.network, samples, batch)[1]) for batch in others]
        return [(first, now), *rest]

    def _answers(
        self, network: nn.Module, samples: Samples, numbers: Tensor
    ) -> tuple[Samples, Answers]:
        take = partial(torch.index_select, dim=0, index=numbers.flatten())
        old = Samples(*(each_part(take, column) for column in samples))
        seen = inputs_for(network, old.observations)
        if is_recurrent(network):
            logits, values = _unroll(network, seen, old, self._first_memories[numbers[0]])
        else:
            logits, values = network(seen, old.masks)
        logits, values, own_values = _masked(logits.float(), old.masks), values.float(), None
        if critic := state_critic(network):
            values, own_values = critic(seen, old.full_states).float(), values
        log_probs = logits.log_softmax(1)
        taken = log_probs.gather(1, old.actions[:, None])[:, 0]
        return old, Answers(logits, log_probs, taken, values, own_values)

    def _backward(
        self,
        samples: Samples,
        batch: Tensor,
        gains: Tensor,
        baseline: Answers | None,
        network: nn.Module,
        part: slice,
    ) -> Tensor:
        """Add to the network's gradients the share of one part of a batch. Gives its `TERMS`."""
        settings, gains = self._settings, gains[..., part].flatten()
        old, now = self._answers(network, samples, batch[..., part])
        before, values = baseline or old, now.values

        log_ratios = now.log_probs - before.log_probs
        ratios, clip = log_ratios.exp(), settings.clip_range
        policy_loss = -torch.min(gains * ratios, gains * ratios.clamp(1 - clip, 1 + clip)).sum()
        entropy_loss = (now.logits.softmax(1) * now.all_log_probs).sum()

        value_loss = values.new_zeros(())
        if now.own_values is not None:  # They still learn, for `explain`.
            value_loss = (now.own_values - old.returns).square().sum()
        if limit := settings.clip_range_vf:
            values = before.values + (values - before.values).clamp(-limit, limit)
        value_loss = value_loss + (values - old.returns).square().sum()

        loss = policy_loss + settings.ent_coef * entropy_loss + settings.vf_coef * value_loss
        (loss / batch.numel()).backward()
        with torch.no_grad():
            kl, clipped = (ratios - 1 - log_ratios).sum(), ((ratios - 1).abs() > clip).sum()
            terms = loss, policy_loss, value_loss, entropy_loss, kl, clipped
            return torch.stack(terms) / batch.numel()

    # For the runner

    def set_opponent(self, opponent: Agent) -> None:
        self.table.set_opponent(opponent)

    def model(self) -> Model:
        return self._recipe.model(weights_of(self.network))

    def state(self) -> dict[str, np.ndarray]:
        weights = with_prefix("weights", weights_of(self.network))
        moments = torch_learning.optimiser_arrays(self.optimiser)
        return {"steps": np.array([self.steps]), **weights, **moments}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        load_weights(self.network, under_prefix("weights", state))
        torch_learning.restore_optimiser(self.optimiser, state)
        self.steps = int(state["steps"][0])

    def _new_rollout(self, steps: int, games: int) -> Rollout:
        has_critic = state_critic(self.network) is not None
        return Rollout(steps, games, self.table.encoder, has_full_states=has_critic)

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


def _unroll(
    network: nn.Module, seen: Observation, old: Samples, memories: Tensor
) -> tuple[Tensor, Tensor]:
    """Logits and values of whole sequences, from each seat's memory as the rollout began."""
    games, outputs = len(memories), []
    rows, fresh = torch.arange(games, device=memories.device), initial_state(network).to(memories)
    for first in range(0, len(old.masks), games):
        now = slice(first, first + games)
        movers, observations = (rows, old.seats[now]), each_part(lambda x, at=now: x[at], seen)  # type: ignore[misc]
        *output, memory = network(observations, old.masks[now], memories[movers])
        memories = memories.index_put(movers, memory.float())
        memories = fresh.where(old.ended[now].view(-1, *[1] * (memories.ndim - 1)), memories)
        outputs.append(output)
    logits, values = map(torch.cat, zip(*outputs, strict=True))
    return logits, values
