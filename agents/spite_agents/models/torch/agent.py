"""Plays with any torch module. The libraries' glue says how to get scores out of each."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from spite_agents.models.format import Model
from spite_agents.models.scoring import ScoringAgent
from spite_agents.models.torch.building import module_of
from spite_agents.models.torch.contract import (
    Tensors,
    in_play,
    initial_state,
    inputs_for,
    is_recurrent,
    seeded,
    unwrapped,
)
from spite_env import InputError
from spite_env.encodings import Observation, each_part
from spite_env.inputs import brief
from spite_env.play import Encoding, EncodingLike, encoding_of, find_encoding

# From the module, observations and masks to scores, and values or else None. It must be a plain
# function of those, so that a copy of the agent reads its own copy of the module.
Scores = Callable[..., tuple[Any, ...]]


class TorchAgent(ScoringAgent):
    """It follows the module's weights as they change. A deep copy keeps them as they are."""

    def __init__(
        self,
        module: nn.Module,
        scores: Scores,
        *,
        encoding: EncodingLike | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(module, nn.Module):
            raise InputError(f"expected a torch module, not {brief(module)}")
        # A library's policy holds the network within it, where `encoding` may also mean a layer's.
        named = (getattr(part, "encoding", None) for part in module.modules())
        own = next((each for each in named if isinstance(each, Encoding)), None)
        self.fits_any_table = own is None and not isinstance(encoding, Encoding)
        if encoding is None:
            encoding = own or encoding_of(unwrapped(module)) or "tensor"
        elif own is not None and own.name != find_encoding(encoding).name:
            raise InputError(f"the module names {own}, but was given {find_encoding(encoding)}")
        if callable(getattr(unwrapped(module), "initial_state", None)):
            raise InputError(
                "this module has initial_state(), but would be given no state; for memory, wrap it "
                "in an object with initial_state() and act_batch(observations, masks, states)"
            )
        options = {"name": type(unwrapped(module)).__name__, **options}
        super().__init__(encoding=own or encoding, **options)
        self.module, self.scores_of = module, scores

    def identity(self) -> object:
        return self.module

    def score(self, observations: Observation, masks: np.ndarray) -> Any:
        with in_play(self.module):
            return self._run(observations, masks)

    @torch.no_grad()
    def _run(self, *arguments: Any) -> tuple[Any, ...]:
        device = next((weights.device for weights in self.module.parameters()), None)
        tensors = (each_part(functools.partial(torch.tensor, device=device), x) for x in arguments)
        outputs = self.scores_of(self.module, *tensors)
        return tuple(None if each is None else _as_array(each) for each in outputs)


class SavedTorchAgent(TorchAgent):
    """For a saved network that needs torch: a user's own, or one with memory."""

    model: Model

    def __init__(self, model: Model, **options: Any) -> None:
        self.model, self.scores_of = model, _by_the_contract
        self._draws: bool | None = None
        ScoringAgent.__init__(self, rules=model.rules, encoding=model.encoding, **options)
        if is_recurrent(self.module):
            self.remember_from(initial_state(self.module).detach().numpy())

    @property
    def chunk(self) -> int:  # type: ignore[override]
        """Torch does better on large batches. With samples, the chunks decide a seed's games."""
        return ScoringAgent.chunk * (1 if self.samples else 4)

    @functools.cached_property
    def module(self) -> nn.Module:  # type: ignore[override]
        return module_of(self.model)

    def __getstate__(self) -> dict[str, Any]:
        """The network is built anew, as its class may be in no module that could be imported."""
        return {name: value for name, value in vars(self).items() if name != "module"}

    def identity(self) -> str:
        return self.model.fingerprint

    def score(self, observations: Observation, masks: np.ndarray, *states: np.ndarray) -> Any:
        """A network that draws in play, as a noisy one does, follows the agent's seed."""
        if self._draws is None:
            with seeded(0):
                before = torch.get_rng_state()
                self._run(observations, masks, *states)
                self._draws = not torch.equal(before, torch.get_rng_state())
        if not self._draws:
            return self._run(observations, masks, *states)
        with seeded(int(self._generator.integers(1 << 63))):
            return self._run(observations, masks, *states)


def _by_the_contract(module: nn.Module, observations: Tensors, *others: torch.Tensor) -> Any:
    return module(inputs_for(module, observations), *others)


def _as_array(tensor: torch.Tensor) -> np.ndarray:
    """NumPy has no bfloat16."""
    return tensor.cpu().to(torch.promote_types(tensor.dtype, torch.float32)).numpy()
