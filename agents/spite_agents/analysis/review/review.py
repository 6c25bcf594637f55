"""Measures what each kind of mistake costs an agent."""

import dataclasses
from types import EllipsisType
from typing import Any

import numpy as np

from spite_agents.analysis.judge import Judge
from spite_agents.analysis.kinds import KINDS, in_words
from spite_agents.analysis.opinions import Explainer
from spite_agents.analysis.replay.annotate import Annotator
from spite_agents.analysis.review.examples import clearest
from spite_agents.analysis.review.findings import Gain, Kind, Review, gain_over
from spite_agents.analysis.review.overruling import COPIES, Overruling
from spite_agents.built_in import CHAMPION, GREEDY
from spite_agents.evaluation.evaluate import play_matches
from spite_agents.evaluation.match import Match
from spite_agents.evaluation.progress import progress_bar
from spite_agents.evaluation.rematch import rematch, saved_evaluation
from spite_agents.evaluation.results import Evaluation
from spite_agents.evaluation.resuming import Unfinished, recalling
from spite_agents.loading import AgentLike, OpponentsLike, load_players, load_sides
from spite_agents.user_code.fingerprints import playing
from spite_env import Game
from spite_env.inputs import MAX_THREADS, check_flag, check_integer, warn
from spite_env.play import DEFAULT_MAX_ACTIONS, Agent, RulesLike, resolve_seed

CHUNK = 256  # Games, each of which has `COPIES` rows.
_DEFAULTS: dict[str, Any] = {"opponent": GREEDY, "games": None, "seed": 0}
_DEFAULTS |= {"rules": None, "max_actions": DEFAULT_MAX_ACTIONS}


def review(
    agent: AgentLike | Evaluation,
    opponent: OpponentsLike | EllipsisType = ...,
    judge: AgentLike = CHAMPION,
    games: int | EllipsisType = ...,
    rules: RulesLike | None = None,
    seed: int | EllipsisType | None = ...,
    *,
    max_actions: int | EllipsisType = ...,
    sample: bool = False,
    threads: int = 1,
    progress: bool = False,
    trust_code: bool = False,
) -> Review:
    """Measure what each kind of mistake costs an agent.

    The agent plays the deals of `evaluate`, and then again for each of eight kinds, with the judge
    overruling only moves of that kind. So it plays nine times the games, and the judge plays them
    once more.

    Moves that the judge values alike, such as one plan in two orders, are no disagreement. A
    built-in judge never objects to a move that it would make itself: that of its `act`, which plans
    from the position, or the next of the line that it would follow in a match, if the turn has kept
    to that line. The two can differ, since a plan has a cap.

    The gains are measured at every table. Where `annotate` has no chances, the examples have no
    costs and are only the judge's opinion, as `left_out` says.

    Args:
        agent: Whatever `load_agent` takes. Or an `Evaluation` or its file, which brings its own
            terms, and whose agents are loaded by name to play its deals again.
        opponent: As for `evaluate`, and by default `greedy`.
        judge: `champion`, a `td` run, or an agent without memory whose `explain` gives values.
            `search` serves, but slowly. `search-v1` does not, as its values are from before its
            look-ahead.
        games: As for `evaluate`.
        rules: A preset, with any switches. By default the first trained agent's, else `standard`.
        seed: Chooses the deals, and seeds the agents. By default 0.
        max_actions: A game of this length, by default 2,000, is truncated.
        sample: Each policy samples, in place of taking its likeliest action.
        threads: They change the speed, and never the result.
        progress: Show progress bars, if standard error is a terminal.
        trust_code: Let code run that is stored in a run folder or a `.zip`, or named in an
            evaluation.

    Returns:
        The gain from each kind, with examples.

    Raises:
        InputError: As `evaluate` does, and for a judge that gives no values. Beside an evaluation,
            if a term differs from its own, or one of its agents has changed.
    """
    threads = check_integer("threads", threads, 1, MAX_THREADS)
    progress = check_flag("progress", progress)
    said: dict[str, Any] = {
        "opponent": opponent,
        "games": games,
        "seed": seed,
        "max_actions": max_actions,
    }
    said["rules"] = ... if rules is None else rules
    given = {name: value for name, value in said.items() if value is not ...}
    earlier = saved_evaluation(agent)
    if earlier is None:
        terms = _DEFAULTS | given
        specs: list[Any] = [agent]
        (player,), rival, terms["rules"] = load_sides(
            specs, terms.pop("opponent"), terms["rules"], sample=sample, trust_code=trust_code
        )
        terms["seed"] = resolve_seed(terms["seed"])
        match = Match(player=player, opponent=rival, **terms)
    else:
        match = rematch(earlier, given, sample=check_flag("sample", sample), trust_code=trust_code)
        match = recalling(match, earlier)
    (judging,), _ = load_players([judge], match.rules, trust_code=trust_code)
    with Unfinished("review") as unfinished, playing([*match.agents, judging]):
        found = _review(unfinished.keeping_replies(match), judging, threads, progress)
    if earlier is not None and earlier != found.evaluation:
        warn(
            f"{earlier.agent} and {earlier.opponent} do not play these deals as they did in the "
            f"evaluation ({found.evaluation.wins:,} wins now, {earlier.wins:,} then), as happens "
            "when one draws random numbers. Every figure of the review is from its own games"
        )
    return found


def _review(match: Match, judging: Agent, threads: int, progress: bool) -> Review:
    judges_match, agent = dataclasses.replace(match, player=judging), Explainer(match.player)
    with progress_bar("games", match.games * COPIES, is_shown=progress) as advance:
        judge = Judge(judging, match.rules)
        if match.player.can_explain:  # The examples need it: better to fail at once.
            agent.opinion(Game(match.rules, seed=0), 0)
        match.compile()
        judges_match.compile()
        chunks = (range(match.games)[at : at + CHUNK] for at in range(0, match.games, CHUNK))
        played = [
            Overruling(match, judge, chunk, threads).play(advance)
            for chunk in (match.chunks() if match.is_sequential else chunks)
        ]
    own = match.result([each.own for each in played])
    (judges_own,) = play_matches([judges_match], threads=threads, progress=progress)
    disputes, kinds = np.concatenate([each.disputes for each in played]), []
    # A language model's own replies stand in the examples, so it is not asked again.
    asked = None if own.replies["agent"] else agent
    annotator = Annotator(match.rules, judge, asked, threads, asks_the_player=True)
    with progress_bar("examples", len(KINDS), is_shown=progress) as advance:
        for index, name in enumerate(KINDS):
            moves = disputes[disputes["kind"] == index]
            kind = Kind(
                **gain_over(own, match.result([each.by_kind[index] for each in played])),
                name=name,
                explanation=in_words(name, match.rules).explanation,
                per_game=len(moves) / match.games,
                examples=clearest(name, moves, own, annotator),
            )
            kinds.append(kind)
            advance(1)
    kinds.sort(key=lambda kind: (kind.per_game == 0, -kind.gain, -kind.cards))
    total = Gain(**gain_over(own, judges_own))
    return Review(
        evaluation=own,
        judge=judge.name,
        judge_evaluation=judges_own,
        total=total,
        kinds=tuple(kinds),
    )
