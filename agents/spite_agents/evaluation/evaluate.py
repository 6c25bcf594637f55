"""Plays matches: in this thread, in several, or through any executor."""

import contextlib
import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from spite_agents.built_in import GREEDY
from spite_agents.evaluation.habits import Chunk
from spite_agents.evaluation.match import Match, default_games
from spite_agents.evaluation.progress import progress_bar
from spite_agents.evaluation.results import Evaluation
from spite_agents.evaluation.resuming import Unfinished
from spite_agents.loading import AgentLike, OpponentsLike, load_sides
from spite_agents.user_code.fingerprints import playing
from spite_env.inputs import MAX_THREADS, check_flag, check_integer
from spite_env.jit import Helpers
from spite_env.play import DEFAULT_MAX_ACTIONS, RulesLike, resolve_seed

MAX_PENDING_CHUNKS = 512  # Each may hold a copy of both agents.


def evaluate(
    agent: AgentLike,
    opponent: OpponentsLike = GREEDY,
    *,
    rules: RulesLike | None = None,
    games: int | None = None,
    seed: int | None = 0,
    max_actions: int = DEFAULT_MAX_ACTIONS,
    sample: bool = False,
    threads: int = 1,
    progress: bool = False,
    trust_code: bool = False,
) -> Evaluation:
    """Play an agent against an opponent, each deal once from each seat.

    With p players, game g is deal g // p from seat g % p. A deal depends only on the rules, the
    seed and its number. Games are played in chunks whose size depends on the agents alone, so on
    one machine a seed gives one result for any number of threads. `act_batch` is asked about up to
    512 games at once, and `seed(n)` is called before each chunk. A result takes 80 bytes a game,
    and one byte for each action.

    Args:
        agent: Whatever `load_agent` takes.
        opponent: Likewise, for all the other seats. Or a list with one for each, in the order in
            which they move after the agent.
        rules: A preset, with any switches. By default the first trained agent's, else `standard`.
        games: A multiple of the players, up to 10,000,000. By default the least from 2,000, or
            from 40 where a language model plays.
        seed: Chooses the deals, and seeds the agents. None takes a fresh one.
        max_actions: A game of this length is truncated. It counts as a draw, and is reported apart.
        sample: Each policy samples, in place of taking its likeliest action. Refused if no agent is
            one.
        threads: Used when all agents are compiled: the built-in ones, `td` models, and a
            `MoveScorer` that does not sample.
        progress: Show a progress bar, if standard error is a terminal.
        trust_code: Let code run that is stored in a run folder or a `.zip`.

    Returns:
        The results, with every game.

    Raises:
        InputError: For a bad value or spec. Also if an agent raises or chooses an illegal action:
            then the agent's own exception is its `__cause__`, and the game up to that moment is its
            `episode`.

    Examples:
        >>> from spite_agents import evaluate
        >>> result = evaluate("greedy", "random", games=100)
        >>> low, high = result.ci95
        >>> low < result.win_rate < high
        True
    """
    terms = {"games": games, "seed": seed, "max_actions": max_actions}
    options: dict[str, Any] = {"sample": sample, "threads": threads, "progress": progress, **terms}
    return evaluate_each([agent], opponent, rules=rules, trust_code=trust_code, **options)[0]


def evaluate_each(
    agents: Sequence[AgentLike],
    opponent: OpponentsLike,
    *,
    rules: RulesLike | None,
    seed: int | None,
    sample: bool = False,
    threads: int = 1,
    progress: bool = False,
    trust_code: bool = False,
    games: int | None = None,
    unfinished: Unfinished | None = None,
    **terms: Any,
) -> list[Evaluation]:
    """`evaluate` for several agents on the same deals. `terms` are further fields of `Match`."""
    players, rival, rules = load_sides(
        agents, opponent, rules, sample=sample, trust_code=trust_code
    )
    seed = resolve_seed(seed)
    terms["games"] = default_games([*players, rival], rules.players) if games is None else games
    matches = [Match(player=p, opponent=rival, rules=rules, seed=seed, **terms) for p in players]
    return play_matches(matches, threads=threads, progress=progress, unfinished=unfinished)


def play_matches(
    matches: Sequence[Match],
    *,
    threads: int = 1,
    executor: Executor | None = None,
    progress: bool = False,
    unfinished: Unfinished | None = None,
) -> list[Evaluation]:
    """Language models play here, whatever the executor: they only wait, and the key stays here."""
    threads = check_integer("threads", threads, 1, MAX_THREADS)
    total, results = sum(match.games for match in matches), []
    spread = [match for match in matches if executor and not match.waits]
    with (
        unfinished or Unfinished("evaluation") as unfinished,
        playing(agent for match in matches for agent in match.agents),
        progress_bar("games", total, is_shown=check_flag("progress", progress)) as advance,
        ThreadPoolExecutor(threads, thread_name_prefix="spite-match") as pool,
        Helpers(pool) as helpers,
        contextlib.closing(_play_through(executor or helpers, spread)) as stream,
    ):
        for match in matches:
            if executor and not match.waits:
                chunks = _counted(itertools.islice(stream, len(match.chunks())), advance)
            elif threads > 1 and match.is_stateless:
                match.compile()
                with contextlib.closing(_play_through(helpers, [match])) as own:
                    chunks = _counted(own, advance)
            else:
                kept = unfinished.keeping_replies(match)
                chunks = [_play_here(kept, chunk, advance) for chunk in match.chunks()]
            results.append(match.result(chunks))
    return results


def _counted(chunks: Iterable[Chunk], advance: Callable[[int], None]) -> list[Chunk]:
    played = []
    for chunk in chunks:
        played.append(chunk)
        advance(len(chunk.records))
    return played


def _play_here(match: Match, chunk: range, advance: Callable[[int], None]) -> Chunk:
    """Slow games are counted as they end."""
    ended = 0

    def count() -> None:
        nonlocal ended
        ended += 1
        advance(1)

    played = match.play(chunk, count)
    advance(len(chunk) - ended)
    return played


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
