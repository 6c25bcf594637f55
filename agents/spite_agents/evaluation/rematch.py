"""Playing the deals of an earlier evaluation again, with its agents as they were."""

from collections.abc import Mapping
from typing import Any

from spite_agents.built_in import BuiltIn, is_built_in, versioned
from spite_agents.evaluation.match import Match
from spite_agents.evaluation.results import TERMS, Evaluation, check_same_agent
from spite_agents.fingerprints import DECLARING, fingerprint
from spite_agents.loading import Player, load_players, stored_agent, with_sampling
from spite_agents.user_code.trust import require_trust
from spite_env.errors import InputError
from spite_env.play.names import NOT_BUILT_IN, without_notes
from spite_env.switches import Rules

_AGENT, _OPPONENT = range(2)


def check_terms(earlier: Evaluation, given: Mapping[str, Any]) -> None:
    """Any term that was given beside an evaluation must agree with it."""
    for name, value in given.items():
        value, term = Rules.parse(value) if name == "rules" else value, getattr(earlier, name)
        if _in_full(value) != _in_full(term):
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
    specs = (
        agent or _spec_in(earlier.agent, trust_code),
        given.get("opponent") or _spec_in(earlier.opponent, trust_code),
    )
    players, _ = load_players(specs, earlier.rules, trust_code=trust_code)
    if sample:
        players = with_sampling(players)
    for side, player in enumerate(players):
        if earlier.samples[side]:
            players[side] = player = player.sampling()
        if side == _OPPONENT or agent is None:
            _check_unchanged(earlier, side, player)
        if agent is None:  # Else the comparison says what cannot be checked.
            check_same_agent(player.name, [earlier.fingerprints[side], fingerprint(player.agent)])
    terms = {name: getattr(earlier, name) for name in TERMS if name != "opponent"}
    return Match(player=players[_AGENT], opponent=players[_OPPONENT], **terms)


def _check_unchanged(earlier: Evaluation, side: int, player: Player) -> None:
    if player.samples and earlier.samples[side] is False:
        raise InputError(f"{player.name} did not sample in that evaluation: leave that option out")
    if earlier.fingerprints[side] not in (None, fingerprint(player.agent)):
        raise InputError(
            f"{player.name} has changed since the evaluation was made: in its code, its weights or "
            f"its settings. Put the earlier version back, or evaluate again. {DECLARING}"
        )


def _in_full(term: Any) -> Any:
    if not isinstance(term, str):
        return term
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
        require_trust(
            trust_code, f"the evaluation names the agent {name}, and loading that runs code"
        )
    return spec
