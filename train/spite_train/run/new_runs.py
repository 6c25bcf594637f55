"""What a run is refused for before it begins. One that has begun goes on as it began."""

import functools
from collections.abc import Sequence

from spite_agents.extras import needs_extra
from spite_agents.model import Model
from spite_agents.networks.architecture import SHIPPED
from spite_env.errors import InputError
from spite_train.config.schema import Config
from spite_train.config.section import Section
from spite_train.run.kept.keeper import Keeper
from spite_train.run.kept.needs import NETWORK, Need


def refuse_idle_keys(configs: Sequence[Config]) -> None:
    """In a sweep, a key need be heeded by only some of the runs."""
    idle = [config.idle_settings() for config in configs]
    for key, why in idle[0].items():
        if all(key in each for each in idle):
            default = functools.reduce(getattr, key.split("."), Config())
            value = "null" if default is None or isinstance(default, Section) else default
            raise InputError(
                f"{key} would have no effect, since {why}. Remove it, or add --set {key}={value}"
            )


def check_new_network(model: Model) -> None:
    if model.code is not None:
        from spite_agents.networks.building import module_of
        from spite_agents.networks.checks import check_games_apart

        check_games_apart(module_of(model), model.encoding, model.code.spec)


def check_network_options(configs: Sequence[Config], keeper: Keeper) -> None:
    """Only the network itself can tell a misspelt one."""
    options = {
        (c.network, repr(c.ppo.network_options)): c for c in configs if c.ppo.network_options
    }
    for config in options.values():
        with needs_extra("algorithm: ppo"):
            from spite_agents.networks.building import check_options
        name = config.network
        code = name if name in SHIPPED else keeper.code(Need(NETWORK, name))
        check_options(code, config.ppo.network_options)
