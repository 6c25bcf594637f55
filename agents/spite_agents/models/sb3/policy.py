"""The action-feature network as a policy for sb3-contrib's MaskablePPO."""

from collections.abc import Sequence
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import (
    MaskableCategorical,
    MaskableCategoricalDistribution,
    MaybeMasks,
)
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule

from spite_agents.models.action_features.features import DEFAULT_NET_ARCH, check_net_arch
from spite_agents.models.format import Model
from spite_agents.models.torch.action_features import ActionFeatureNetwork, refuse_overrides
from spite_agents.models.torch.contract import mask_logits, unwrapped
from spite_env import InputError
from spite_env.play import RulesLike, any_table_for, encoding_with_spaces


class MaskedDistribution(MaskableCategoricalDistribution):
    """It normalises once, where the original builds and validates three `Categorical`s."""

    def __init__(self, logits: torch.Tensor, masks: MaybeMasks = None) -> None:
        self.action_dim, self._logits = logits.shape[-1], logits
        self.apply_masking(masks)

    @property
    def distribution(self) -> MaskableCategorical:  # type: ignore[override]
        return MaskableCategorical(logits=self._log_probs, validate_args=False)

    def apply_masking(self, masks: MaybeMasks) -> None:
        logits = self._logits
        if masks is not None:
            logits = mask_logits(logits, torch.as_tensor(masks).reshape(logits.shape))
        self._masked, self._log_probs = logits, logits.log_softmax(1)

    def log_prob(self, actions: torch.Tensor) -> torch.Tensor:
        return self._log_probs.gather(1, actions.long().reshape(-1, 1)).squeeze(1)

    def entropy(self) -> torch.Tensor:
        return -(self._masked.softmax(1) * self._log_probs).sum(1)

    def mode(self) -> torch.Tensor:
        return self._log_probs.argmax(1)

    def sample(self) -> torch.Tensor:
        chances = self._masked.float().softmax(1)
        if chances[:, 0].isnan().any():  # One NaN spreads over its whole row.
            raise FloatingPointError("the policy's probabilities became NaN")
        return _sample_by_sums(chances) if chances.is_cpu else _sample_by_race(chances)


def _sample_by_sums(chances: torch.Tensor) -> torch.Tensor:
    """One random number a row. Only on the CPU is a running sum sure to be level over zeros."""
    running = chances.cumsum(1)
    return torch.searchsorted(running, (1 - torch.rand(len(running), 1)) * running[:, -1:])[:, 0]


def _sample_by_race(chances: torch.Tensor) -> torch.Tensor:
    """Unlike `multinomial` on MPS, this cannot pick an action of probability zero."""
    speeds = chances / torch.empty_like(chances).exponential_()
    return speeds.where(chances > 0, -1).argmax(1)


class ActionFeaturePolicy(MaskableActorCriticPolicy):
    """`ActionFeatureNetwork` as a policy: use it as `MaskablePPO(ActionFeaturePolicy, env)`.

    MaskablePPO gives the first three arguments, and the others come from its `policy_kwargs`.

    Args:
        observation_space: That of the encoding `tensor`.
        action_space: The 142 actions.
        lr_schedule: The learning rate, by the share of training that remains.
        net_arch: The widths of the hidden layers, which the actor and the critic share.
        optimizer_class: As in SB3.
        optimizer_kwargs: As in SB3.

    Raises:
        InputError: For the spaces of another encoding, or a bad `net_arch`.

    Examples:
        >>> import gymnasium
        >>> from sb3_contrib import MaskablePPO
        >>> from spite_agents.ppo import ActionFeaturePolicy
        >>> ppo = MaskablePPO(ActionFeaturePolicy, gymnasium.make("SpiteMalice-v0"), device="cpu")
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        *,
        net_arch: Sequence[int] = DEFAULT_NET_ARCH,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            net_arch=check_net_arch(net_arch),
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )

    def _build(self, lr_schedule: Schedule) -> None:
        name = encoding_with_spaces(self.observation_space, self.action_space).name
        if name != "tensor":
            raise InputError(f"ActionFeaturePolicy reads the encoding tensor, not {name}")
        self.network = ActionFeatureNetwork(check_net_arch(self.net_arch))
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        given = super()._get_constructor_parameters()
        ours = (
            "observation_space action_space lr_schedule net_arch optimizer_class optimizer_kwargs"
        )
        return {name: given[name] for name in ours.split()}

    def masked_distribution(self, logits: torch.Tensor, masks: MaybeMasks) -> MaskedDistribution:
        """Turn logits into a distribution over the legal actions.

        Args:
            logits: `[N, 142]`, unmasked.
            masks: Which actions are legal, or None for all.

        Returns:
            A distribution that normalises only once, and so is quicker than sb3-contrib's.
        """
        return MaskedDistribution(logits, masks)

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False, action_masks: MaybeMasks = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Choose an action in each game.

        Args:
            obs: A tensor for each game: `[N, 601]` for two players.
            deterministic: Take the likeliest action, in place of sampling.
            action_masks: Which actions are legal, or None for all.

        Returns:
            The actions `[N]`, the values `[N, 1]`, and the actions' log-probabilities `[N]`.

        Raises:
            FloatingPointError: If it samples from probabilities that have become NaN.
        """
        logits, values = self.network(obs)
        distribution = self.masked_distribution(logits, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, values[:, None], distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: torch.Tensor, actions: torch.Tensor, action_masks: MaybeMasks = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Score actions that were taken.

        Args:
            obs: A tensor for each game: `[N, 601]` for two players.
            actions: `[N]`.
            action_masks: Which actions were legal, or None for all.

        Returns:
            The values `[N, 1]`, the actions' log-probabilities `[N]`, and the entropies `[N]`.
        """
        logits, values = self.network(obs)
        distribution = self.masked_distribution(logits, action_masks)
        return values[:, None], distribution.log_prob(actions), distribution.entropy()

    def get_distribution(
        self, obs: PyTorchObs, action_masks: MaybeMasks = None
    ) -> MaskedDistribution:
        """Give the policy in each game.

        Args:
            obs: A tensor for each game: `[N, 601]` for two players.
            action_masks: Which actions are legal, or None for all.

        Returns:
            The distribution over those actions.
        """
        return self.masked_distribution(self.network(obs)[0], action_masks)

    def predict_values(self, obs: PyTorchObs) -> torch.Tensor:
        """Value each game.

        Args:
            obs: A tensor for each game: `[N, 601]` for two players.

        Returns:
            The values, `[N, 1]`.
        """
        return self.network(obs)[1][:, None]


def model_of(policy: ActionFeaturePolicy, rules: RulesLike | None) -> Model:
    refuse_overrides(
        policy, ActionFeaturePolicy, "forward", "get_distribution", "masked_distribution"
    )
    encoding = encoding_with_spaces(policy.observation_space, policy.action_space)
    return unwrapped(policy.network).to_model(rules=rules or any_table_for(encoding))
