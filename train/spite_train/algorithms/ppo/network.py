"""Makes and checks the network that a config names."""

from spite_agents.models.action_features import features
from spite_agents.models.architecture import ACTION_FEATURES
from spite_agents.models.format import Model
from spite_agents.models.torch import checks
from spite_agents.models.torch.contract import is_recurrent
from spite_agents.user_code.code import Code
from spite_env import InputError
from spite_env.play import find_encoding
from spite_train.algorithms.torch_learning import checked_copies
from spite_train.settings.common import CommonSettings


def make_networks(config: CommonSettings, code: Code | None, count: int) -> tuple[list, Model]:
    """`count` modules alike, and their model without its weights. `code` is a user's network's."""
    settings, rules = config.section.resolved(config, None), config.env.rules
    encoding = find_encoding(config.env.encoding).for_rules(rules)
    widths = {} if code else settings.model_dump(mode="json", include={"net_arch"})
    name, options = settings.network_for(config), widths | settings.network_options
    probe = checks.policy_probe(encoding)
    networks = checked_copies(code or name, encoding, options, probe, config.seed, count)
    if is_recurrent(networks[0]) and settings.batch_size % settings.n_steps:
        raise InputError(
            f"{name} has memory, so a batch holds whole sequences: make ppo.batch_size "
            f"({settings.batch_size}) a multiple of ppo.n_steps ({settings.n_steps})"
        )
    shape = {"network": name, "options": options}
    shape = features.architecture(options["net_arch"]) if name == ACTION_FEATURES else shape
    terms: dict = {"rules": rules, "encoding": encoding, "code": code}
    return networks, Model(kind="ppo", architecture=shape, weights={}, **terms)
