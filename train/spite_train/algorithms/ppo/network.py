"""Makes the policy that a config names."""

import importlib.util

from spite_agents.models.action_features import features
from spite_agents.models.architecture import ACTION_FEATURES
from spite_agents.models.compiled.scorer import fits
from spite_agents.models.extras import needs_extra
from spite_agents.models.format import Model
from spite_agents.user_code.code import Code
from spite_env.play import find_encoding
from spite_train.algorithms.ppo.compiled.policy import CompiledPolicy
from spite_train.algorithms.ppo.rollout import Policy
from spite_train.settings.common import CommonSettings


def make_policy(config: CommonSettings, initial: Model | None, code: Code | None) -> Policy:
    """`code` is that of a user's network."""
    settings, rules = config.section.resolved(config, None), config.env.rules
    encoding = find_encoding(config.env.encoding).for_rules(rules)
    widths = {} if code else settings.model_dump(mode="json", include={"net_arch"})
    name, options = settings.network_for(config), widths | settings.network_options
    shape = {"network": name, "options": options}
    shape = features.architecture(options["net_arch"]) if name == ACTION_FEATURES else shape
    model = Model(
        kind="ppo", architecture=shape, weights={}, rules=rules, encoding=encoding, code=code
    )
    if fits(model) and not options.get("full_state") and _is_cpu(config.device):
        return CompiledPolicy(config, model, initial)
    with needs_extra(f"training {name} with these settings"):
        from spite_train.algorithms.ppo.torch_policy import TorchPolicy
    return TorchPolicy(config, model, initial, options)


def _is_cpu(device: str) -> bool:
    if device == "auto" and importlib.util.find_spec("torch"):
        from spite_train.algorithms.torch_learning import find_device

        return find_device(device).type == "cpu"
    return device in ("cpu", "auto")
