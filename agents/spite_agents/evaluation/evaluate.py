"""Plays matches: in this thread, in several, or through any executor."""

import contextlib
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from spite_agents.built_in import GREEDY
from spite_agents.evaluation.habits import Chunk
from spite_agents.evaluation.match import Match
from spite_agents.evaluation.progress import progress_bar
from spite_agents.evaluation.results import Evaluation
from spite_agents.loading import AgentLike, load_players
from spite_agents.user_code.fingerprints import playing
from spite_env.inputs import MAX_THREADS, check_flag, check_integer
from spite_env.jit import Helpers
from spite_env.play import DEFAULT_MAX_ACTIONS, RulesLike, resolve_seed

DEFAULT_GAMES = 2000
MAX_PENDING_CHUNKS = 512  # Each may hold a copy of both agents.


def evaluate(
    agent: AgentLike,
    opponent: AgentLike = GREEDY,
    *,
    rules: RulesLike | None = None,
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    max_actions: int = DEFAULT_MAX_ACTIONS,
    sample: bool = False,
    threads: int = 1,
    progress: bool = False,
    trust_code: bool = False,
) -> Evaluation:
    """Play each of `games / 2` deals from both seats. The result is the same for any `threads`.

    Either agent is anything that `load_agent` takes. `rules=None` means those that the agent, or
    else the opponent, was trained on. If an agent raises or plays illegally, a ValueError names it,
    the game and the step, and holds that game as its `episode`.
    """
    terms = {"games": games, "seed": seed, "max_actions": max_actions}
    options: dict[str, Any] = {"sample": sample, "threads": threads, "progress": progress, **terms}
    return evaluate_each([agent], opponent, rules=rules, trust_code=trust_code, **options)[0]


def evaluate_each(
    agents: Sequence[AgentLike],
    opponent: AgentLike,
    *,
    rules: RulesLike | None,
    seed: int | None,
    sample: bool = False,
    threads: int = 1,
    progress: bool = False,
    trust_code: bool = False,
    **terms: int,
) -> list[Evaluation]:
    """`evaluate` for several agents on the same deals. `terms` are further fields of `Match`."""
    (first, rival, *others), rules = load_players(
        [agents[0], opponent, *agents[1:]], rules, sample=sample, trust_code=trust_code
    )
    seed = resolve_seed(seed)
    matches = [
        Match(player=p, opponent=rival, rules=rules, seed=seed, **terms) for p in (first, *others)
    ]
    return play_matches(matches, threads=threads, progress=progress)


def play_matches(
    matches: Sequence[Match],
    *,
    threads: int = 1,
    executor: Executor | None = None,
    progress: bool = False,
) -> list[Evaluation]:
    threads = check_integer("threads", threads, 1, MAX_THREADS)
    total, results = sum(match.games for match in matches), []
    with (
        playing(agent for match in matches for agent in match.agents),
        progress_bar("games", total, is_shown=check_flag("progress", progress)) as advance,
        ThreadPoolExecutor(threads, thread_name_prefix="spite-match") as pool,
        Helpers(pool) as helpers,
        contextlib.closing(
            _play_through(executor, matches) if executor else _play_here(helpers, threads, matches)
        ) as stream,
    ):
        for match in matches:
            chunks = []
            for chunk in match.chunks():
                chunks.append(next(stream))
                advance(len(chunk))
            results.append(match.result(chunks))
    return results


def _play_here(
    pool: Executor, threads: int, matches: Sequence[Match]
) -> Generator[Chunk, None, None]:
    for match in matches:
        if threads > 1 and match.is_stateless:
            match.compile()
            yield from _play_through(pool, [match])
        else:
            yield from map(match.play, match.chunks())


def _play_through(executor: Executor, matches: Sequence[Match]) -> Generator[Chunk, None, None]:
    """The chunks in order, so that the first failure is the same however they were spread."""
    pending: deque[Future[Chunk]] = deque()
    try:
        for match in matches:
            for chunk in match.chunks():
                pending.append(executor.submit(Match.play, match, chunk))
                if len(pending) == MAX_PENDING_CHUNKS:
                    yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
