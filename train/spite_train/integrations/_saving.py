"""Between a user's live torch module and the model format."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from torch import nn

from spite_agents.models.architecture import SHIPPED, read_options
from spite_agents.models.format import Model, has_trained
from spite_agents.models.torch import checks, modules
from spite_agents.models.torch.action_features import ActionFeatureNetwork
from spite_agents.models.torch.building import module_of, weights_of
from spite_agents.models.torch.contract import unwrapped
from spite_agents.planning.champion.dense import ENDINGS, VERSION, EndingFeatures
from spite_agents.planning.stored import some_endings
from spite_agents.user_code.scripts import find_code, spec_of
from spite_env import InputError, Rules
from spite_env.inputs import PathLike, as_path, brief
from spite_env.play import FeatureSet, RulesLike, SavedModel, any_table_for, find_encoding

SOURCE = "_loaded_from"  # On a module of `load_network`: its model, without the weights.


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
    source: Model | None = getattr(network, SOURCE, None)
    features = _read_by(network, encoding or (source and features_of(source)))
    rules = Rules.parse(rules or (source.rules if source else any_table_for(features)))
    features, kind = features.for_rules(rules), type(network)
    if kind is ActionFeatureNetwork:
        return network.to_model(rules=rules)
    is_shipped = kind.__name__ in SHIPPED and kind.__module__ == modules.__name__
    if kind.__module__.startswith("torch."):
        raise InputError(
            f"a model keeps its network's class, and a bare {kind.__name__} has none of its own: "
            "wrap the layers in a class that is made as Mine(encoding, **options)"
        )
    if source:  # Its class lies in the copy of the code that the model keeps.
        shape, code = dict(source.architecture), source.code
    elif is_shipped:
        shape, code = {"network": kind.__name__, "options": network.options}, None
    else:
        shape, code = {"network": (spec := spec_of(kind)), "options": {}}, find_code(spec)
    shape["options"] = options = read_options(shape["options"] if options is None else options)
    model = Model(
        kind="ppo", architecture=shape, rules=rules, weights=weights_of(network), code=code
    )
    if isinstance(features, EndingFeatures):
        model = replace(model, kind=ENDINGS.name, architecture=shape | {"features": VERSION})
        probe = checks.value_probe(some_endings(rules))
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


def save(model: Model, folder: PathLike) -> None:
    if has_trained(as_path(folder)):
        raise InputError(
            f"{folder} holds a run, whose own model would be lost; name another folder"
        )
    model.save(folder)


def features_of(model: Model) -> FeatureSet:
    return ENDINGS.for_rules(model.rules) if model.kind == ENDINGS.name else model.encoding


def _read_by(network: nn.Module, encoding: Any) -> FeatureSet:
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
        save(self.frozen(), folder)
