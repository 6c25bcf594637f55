"""Playing the deals of an earlier evaluation again, with its agents as they were."""

import itertools
import os
from collections.abc import Mapping
from typing import Any

from spite_agents.built_in import BuiltIn, is_built_in, versioned
from spite_agents.evaluation.comparison import check_same_agent
from spite_agents.evaluation.match import Match
from spite_agents.evaluation.results import TERMS, Evaluation
from spite_agents.language.specs import ServerSpec, names_a_server
from spite_agents.loading import load_sides, stored_agent, what_loading_does
from spite_agents.models.format import DESCRIPTION_FILE
from spite_agents.user_code.fingerprints import DECLARING
from spite_agents.user_code.trust import require_trust
from spite_env import InputError, Rules
from spite_env.inputs import PathLike, as_path
from spite_env.play import NOT_BUILT_IN, Agent, Lineup, is_lineup, without_notes

_AGENT, _OPPONENT = range(2)


def check_terms(earlier: Evaluation, given: Mapping[str, Any]) -> None:
    """Any term that was given beside an evaluation must agree with it."""
    for name, value in given.items():
        value, term = Rules.parse(value) if name == "rules" else value, getattr(earlier, name)
        said, was = _in_full(value), _in_full(term)
        if name == "opponent":
            listed: Any = value if is_lineup(value) else [value] * len(earlier.opponents)
            said, was = (list(map(_in_full, each)) for each in (listed, earlier.opponents))
        if said != was:
            raise InputError(
                f"the evaluation of {earlier.agent} has {name} {term}, not {value}: "
                "leave that option out"
            )


def rematch(
    earlier: Evaluation,
    given: Mapping[str, Any],
    *,
    sample: bool,
    agent: Any = None,
    trust_code: bool = False,
) -> Match:
    """The same match, or that of another `agent`, which samples if the earlier one did."""
    check_terms(earlier, given)
    named: Any = given.get("opponent") or [_spec_in(name, trust_code) for name in earlier.opponents]
    specs = list(named) if is_lineup(named) else [named] * len(earlier.opponents)
    was_listed = earlier.opponent != earlier.opponents[0]  # Each seat had an agent of its own.
    own = agent or _spec_in(earlier.agent, trust_code)
    (first,), second, _ = load_sides(
        [own],
        specs if was_listed else specs[0],
        earlier.rules,
        sample=sample,
        trust_code=trust_code,
    )
    first = _sampling_if(earlier.samples[_AGENT], first)
    if isinstance(second, Lineup):
        flags = itertools.chain(earlier._opponents_sample, itertools.repeat(None))
        second = Lineup(list(map(_sampling_if, flags, second.members)))
    else:
        second = _sampling_if(earlier.samples[_OPPONENT], second)
    terms = {name: getattr(earlier, name) for name in TERMS if name != "opponent"}
    match = Match(player=first, opponent=second, **terms)
    for side in [_AGENT, _OPPONENT] if agent is None else [_OPPONENT]:
        player, then, now = match.agents[side], earlier.fingerprints[side], match.fingerprints[side]
        if player.samples and earlier.samples[side] is False:
            raise InputError(
                f"{player.name} did not sample in that evaluation: leave that option out"
            )
        if then not in (None, now):
            raise InputError(
                f"{player.name} has changed since the evaluation was made: in its code, its "
                "weights or its settings. Put the earlier version back, or evaluate again. "
                + DECLARING
            )
        if agent is None:  # Else the comparison says what cannot be checked.
            check_same_agent(player.name, [then, now])
    return match


def _sampling_if(sampled: bool | None, agent: Agent) -> Agent:
    return agent.replace(samples=True) if sampled and agent.can_sample else agent


def _in_full(term: Any) -> Any:
    if not isinstance(term, str):
        return term
    if names_a_server(term):
        return ServerSpec.parse(term).name
    return versioned(term) if is_built_in(term) else without_notes(term)


def _spec_in(name: str, trust_code: bool) -> str:
    """A name from an evaluation, once it is known to be a spec. Data must not run code unasked."""
    if is_built_in(name):
        return BuiltIn(name)
    spec = without_notes(name)
    if NOT_BUILT_IN in name or not (stored_agent(spec) or ":" in spec):
        raise InputError(
            f"the evaluation names the agent {name}, which is no built-in one, file or folder "
            "here: give the agent itself, with the same opponent, rules, games and seed"
        )
    if not stored_agent(spec):
        effect = f"and loading that {what_loading_does(spec)}"
        require_trust(trust_code, f"the evaluation names the agent {name}, {effect}")
    return spec


def names_an_evaluation(spec: PathLike) -> bool:
    """Whether a file of this name, where an agent is expected, is read as an evaluation."""
    path = as_path(spec)
    is_results = path.suffix.lower() in (".json", "") and path.name != DESCRIPTION_FILE
    return is_results and not is_built_in(spec)


def saved_evaluation(spec: Any) -> Evaluation | None:
    """None unless the spec is one, or names a file that can only be one."""
    if isinstance(spec, str | os.PathLike) and names_an_evaluation(spec):
        return Evaluation.load(spec) if os.path.isfile(as_path(spec)) else None  # noqa: PTH113
    return spec if isinstance(spec, Evaluation) else None
