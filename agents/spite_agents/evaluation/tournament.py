"""Every agent against every other, on the same deals."""

import itertools
from collections.abc import Mapping, Sequence

from spite_agents.evaluation.evaluate import play_matches
from spite_agents.evaluation.executor import make_executor, pickled
from spite_agents.evaluation.match import MAX_GAMES, Match, default_games
from spite_agents.evaluation.ratings import ANCHOR
from spite_agents.evaluation.standings import Standings, rate
from spite_agents.loading import AgentLike, load_players, named
from spite_env import InputError
from spite_env.inputs import brief, is_integer, is_sequence, numbered
from spite_env.play import (
    DEFAULT_MAX_ACTIONS,
    Agent,
    Greedy,
    RulesLike,
    WaitingAgent,
    resolve_seed,
    split_notes,
)

MAX_AGENTS = 100


def tournament(
    agents: Sequence[AgentLike] | Mapping[str, AgentLike],
    *,
    rules: RulesLike | None = None,
    games: int | None = None,
    seed: int | None = 0,
    max_actions: int = DEFAULT_MAX_ACTIONS,
    sample: bool = False,
    threads: int = 1,
    workers: int = 1,
    address: str | None = None,
    progress: bool = False,
    trust_code: bool = False,
) -> Standings:
    """Play every agent against every other, as `evaluate` would. `greedy` always takes part.

    With more than two seats a pair plays two matches: each agent has one seat, and the other has
    all the rest.

    Args:
        agents: Up to 100 of whatever `load_agent` takes. A mapping names them.
        rules: A preset, with any switches. By default the first trained agent's, else `standard`.
        games: For each match, as for `evaluate`. Up to 10,000,000 in all.
        seed: Chooses the deals, which all pairs share, and seeds the agents.
        max_actions: A game of this length is truncated, and counts as a draw.
        sample: Each policy samples, in place of taking its likeliest action.
        threads: Used for compiled agents, if there are no workers.
        workers: Spread the games over this many local processes, of one thread each. The results
            are the same. They import your script, which needs `if __name__ == "__main__":`.
            Language models play in this process.
        address: Spread them over the Ray cluster at this address.
        progress: Show a progress bar, if standard error is a terminal.
        trust_code: Let code run that is stored in a run folder or a `.zip`.

    Returns:
        The ratings, and each match.

    Raises:
        InputError: As `evaluate` does, for an agent that cannot be pickled for the workers, and if
            the cluster cannot be reached.
        OSError: If a worker dies.

    Examples:
        >>> from spite_agents import tournament
        >>> standings = tournament(["random"], games=100)
        >>> [rating.agent for rating in standings.ratings]
        ['greedy', 'random']
    """
    is_collection = is_sequence(agents) or isinstance(agents, Mapping)
    if not is_collection or not 1 <= len(agents) <= MAX_AGENTS:
        raise InputError(f"expected a list of 1 to {MAX_AGENTS} agents, not {brief(agents)}")
    specs = list(agents.values() if isinstance(agents, Mapping) else agents)
    players, rules = load_players(specs, rules, sample=sample, trust_code=trust_code)
    if isinstance(agents, Mapping):
        players = [named(each, str(name)) for name, each in zip(agents, players, strict=True)]
    players, seed = _with_anchor(players), resolve_seed(seed)
    games = default_games(players, rules.players) if games is None else games
    pairs = itertools.combinations if rules.players == 2 else itertools.permutations
    matches = [
        Match(player=a, opponent=b, rules=rules, games=games, seed=seed, max_actions=max_actions)
        for a, b in pairs(players, 2)
    ]
    if not matches:
        raise InputError(f"a tournament needs an agent besides {ANCHOR}")
    if sum(match.games for match in matches) > MAX_GAMES:
        raise InputError(
            f"{len(matches)} matches of {matches[0].games:,} games are over the limit of "
            f"{MAX_GAMES:,} in all"
        )
    if address is None and is_integer(workers) and workers == 1:
        return rate(play_matches(matches, threads=threads, progress=progress))
    _check_portable(players)
    with make_executor(workers=workers, address=address) as executor:
        return rate(play_matches(matches, executor=executor, progress=progress))


def _with_anchor(players: list[Agent]) -> list[Agent]:
    """The players and greedy, under names that differ. Only the real greedy keeps the anchor's."""
    anchor = next((p for p in players if p.name == ANCHOR and p.built_in_name == ANCHOR), None)
    if anchor is None:
        anchor = Greedy()
        players = [*players, anchor]
    taken, distinct = {ANCHOR}, []
    for player in players:
        bare, notes = split_notes(player.name)
        free = (name + notes for name in numbered(bare, "#") if name + notes not in taken)
        name = ANCHOR if player is anchor else next(free)
        taken.add(name)
        distinct.append(player.replace(name=name))
    return distinct


def _check_portable(players: list[Agent]) -> None:
    for agent in (each for each in players if not isinstance(each, WaitingAgent)):
        try:
            pickled(agent)
        except Exception as error:
            raise InputError(
                f"{agent.name} cannot be pickled for the workers ({error}): give it as "
                "module:name, or play without workers"
            ) from None
