"""Between a user's live torch module and the model format."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from torch import nn

from spite_agents.models.architecture import SHIPPED, read_options
from spite_agents.models.format import Model
from spite_agents.models.torch import checks, modules
from spite_agents.models.torch.action_features import ActionFeatureNetwork
from spite_agents.models.torch.building import module_of, weights_of
from spite_agents.models.torch.contract import unwrapped
from spite_agents.planning.champion.dense import ENDINGS, VERSION, EndingFeatures
from spite_agents.planning.stored import some_endings
from spite_agents.user_code.scripts import find_code, spec_of
from spite_env import InputError, Rules
from spite_env.inputs import PathLike, brief
from spite_env.play import FeatureSet, RulesLike, SavedModel, any_table_for, find_encoding


def model_of(
    network: nn.Module,
    encoding: FeatureSet | str | None,
    options: Mapping[str, Any] | None,
    rules: RulesLike | None,
) -> Model:
    """Once a network that is made from the model is seen to answer as this one does."""
    if not isinstance(network, nn.Module):
        raise InputError(f"expected a torch module, not {brief(network)}")
    network = copy.deepcopy(unwrapped(network)).cpu().train()
    features = _features_of(network, encoding)
    rules = any_table_for(features) if rules is None else Rules.parse(rules)
    features, kind = features.for_rules(rules), type(network)
    if kind is ActionFeatureNetwork:
        return network.to_model(rules=rules)
    is_shipped = kind.__name__ in SHIPPED and kind.__module__ == modules.__name__
    if kind.__module__.startswith("torch."):
        raise InputError(
            f"a model keeps its network's class, and a bare {kind.__name__} has none of its own: "
            "wrap the layers in a class that is made as Mine(encoding, **options)"
        )
    name = kind.__name__ if is_shipped else spec_of(kind)
    options = read_options(network.options if is_shipped and options is None else options)
    model = Model(
        kind="ppo",
        architecture={"network": name, "options": options},
        rules=rules,
        weights=weights_of(network),
        code=None if is_shipped else find_code(name),
    )
    if isinstance(features, EndingFeatures):
        shape, probe = (
            model.architecture | {"features": VERSION},
            checks.value_probe(some_endings(rules)),
        )
        model = replace(model, kind=ENDINGS.name, architecture=shape)
    else:
        model = replace(model, encoding=find_encoding(features))
        probe = checks.policy_probe(model.encoding)
    made = f"{kind.__name__}, made for {features} with the options {json.dumps(options)},"
    advice = "Give save_model the encoding=, options= and rules= that it was made for"
    try:
        again = module_of(model, features)
    except InputError as error:
        raise InputError(f"{made} is not this network: {error}. {advice}") from None
    if not checks.answer_alike(network.requires_grad_(), again, probe, kind.__name__):
        raise InputError(
            f"{made} answers otherwise than this network, with the same weights. {advice}"
        )
    return model


def _features_of(network: nn.Module, encoding: Any) -> FeatureSet:
    own = getattr(network, "encoding", None)
    named = encoding or (own if isinstance(own, str | FeatureSet) else "tensor")
    named = ENDINGS if named == ENDINGS.name else named
    return named if isinstance(named, EndingFeatures) else find_encoding(named)


@dataclass(eq=False)
class LiveModel(SavedModel):
    """The `model` of `as_agent`: the module as it stands when it is asked for."""

    network: nn.Module
    encoding: FeatureSet | None

    def frozen(self) -> Model:
        return model_of(self.network, self.encoding, None, None)

    @property
    def fingerprint(self) -> str:
        return self.frozen().fingerprint

    def save(self, folder: PathLike) -> None:
        self.frozen().save(folder)
