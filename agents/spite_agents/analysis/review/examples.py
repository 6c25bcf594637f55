"""Picks the clearest mistakes of a kind."""

import numpy as np

from spite_agents.analysis.replay.annotate import Annotator
from spite_agents.analysis.replay.chance import Chance
from spite_agents.analysis.replay.luck import trajectory_of
from spite_agents.analysis.review.findings import Example
from spite_agents.evaluation.results import WIN, Evaluation
from spite_env.render import narration

EXAMPLES, TRIES = 3, 100
GAMES_SEARCHED, MOVES_SEARCHED = 200, 20
TURNS_AROUND = 2


def clearest(
    name: str, disputes: np.ndarray, own: Evaluation, annotator: Annotator
) -> tuple[Example, ...]:
    """The judge's strongest objections, from games not won if it can.

    Rollouts must confirm them, wherever there is a chance of winning to score those.
    """
    examples, wanted = [], "mistake" if annotator.chance else "opinion"
    for game, number in _promising(disputes, own, annotator.chance):
        episode, moment = own.episode(game), range(number, number + 1)
        (step,) = narration.steps_of(episode, moment)
        verdict = annotator.verdict(step)
        if verdict["verdict"] != wanted or verdict["kind"] != name:
            continue
        around = narration.whole_turns(episode, moment, TURNS_AROUND)
        replay = annotator.annotate(episode, around, [step.game.to_move])
        note = replay.moves[number - around.start]
        shared = "step", "move", "judge_move", "cost", "cost_ci95", "cost_in_cards"
        examples.append(Example(game=game, replay=replay, **{k: getattr(note, k) for k in shared}))
        if len(examples) == EXAMPLES:
            break
    return tuple(sorted(examples, key=lambda example: -(example.cost or example.regret)))


def _promising(
    disputes: np.ndarray, own: Evaluation, chance: Chance | None
) -> list[tuple[int, int]]:
    """Games, each with the step of its best move to try, best first."""
    disputes = disputes[np.argsort(-disputes["regret"], kind="stable")]
    # The very largest regrets are mostly the judge's own errors, or moves that it rules out.
    cap = np.quantile(np.append(disputes["regret"].clip(max=1e6), 0), 0.99, method="higher")
    is_won, found = own.records["outcome"] == WIN, []
    games = sorted(dict.fromkeys(disputes["game"].tolist()), key=lambda game: is_won[game])
    for game in games[:GAMES_SEARCHED]:
        moves = disputes[disputes["game"] == game][:MOVES_SEARCHED]
        if chance:
            states = trajectory_of(own.episode(game)).states[moves["step"]]
            chances = chance.of_winning(chance.outlooks(states), 0)
            # In a game that is decided anyway, a mistake costs nothing.
            stakes = np.minimum(moves["regret"], cap) * chances * (1 - chances)
        else:  # No rollouts will weed out those above the cap.
            stakes = np.where(moves["regret"].clip(max=1e6) > cap, 0, moves["regret"].clip(max=cap))
        found.append((is_won[game], -stakes.max(), game, int(moves["step"][stakes.argmax()])))
    return [(game, step) for *_, game, step in sorted(found)[:TRIES]]
