"""The section `sb3`."""

from typing import Annotated

from spite_agents.models.architecture import ACTIVATIONS
from spite_train.algorithms import shared_keys as shared
from spite_train.settings.common import CommonSettings
from spite_train.settings.section import Section

_READS = {
    "MlpPolicy": ["tensor", "relative"],
    "MultiInputPolicy": ["moves"],
    "ActionFeaturePolicy": ["tensor"],
}
_OPTIMISERS = "Adam", "AdamW", "RMSprop", "SGD"


class PolicyKeywords(Section):
    """`policy_kwargs`, with classes given by name. Where one is left out, SB3's default holds."""

    other_names = shared.SharedSettings.other_names

    net_arch: shared.NetArch | None = None
    """The hidden layers: a list, or one each as `{pi: [32], vf: [128]}`."""
    activation_fn: Annotated[str | None, shared.name_among(*ACTIVATIONS)] = None
    """`ReLU`, `Tanh`, `LeakyReLU`, `ELU` or `SiLU`."""
    ortho_init: bool | None = None
    """Start from orthogonal weights."""
    share_features_extractor: bool | None = None
    """Let the policy and the value share their features extractor."""
    normalize_images: bool | None = None
    """Passed on, though no encoding is an image."""
    optimizer_class: Annotated[str | None, shared.name_among(*_OPTIMISERS)] = None
    """`Adam`, `AdamW`, `RMSprop` or `SGD`."""
    optimizer_kwargs: shared.Options | None = None
    """Keywords for the optimiser."""


class SB3Settings(shared.SharedSettings):
    learner = "spite_train.algorithms.sb3.algorithm:SB3"

    policy: Annotated[str | None, shared.name_among(*_READS)] = None
    """`MlpPolicy`, `MultiInputPolicy` (the default for `moves`) or `ActionFeaturePolicy`."""
    policy_kwargs: PolicyKeywords = PolicyKeywords()
    """As in SB3, with classes by name. `ActionFeaturePolicy` takes only `net_arch` and the
    optimiser's two."""

    def policy_for(self, config: CommonSettings) -> str:
        return self.policy or next(name for name in _READS if config.env.encoding in _READS[name])

    def check(self, config: CommonSettings) -> None:
        name = self.policy_for(config)
        shared.check_encoding(name, _READS[name], config.env.encoding, "sb3", "policy")
