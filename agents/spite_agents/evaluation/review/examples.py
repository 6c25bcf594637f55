"""Picks the clearest mistakes of a kind."""

import numpy as np

from spite_agents.evaluation.replay.annotate import Annotator
from spite_agents.evaluation.results import WIN, Evaluation
from spite_agents.evaluation.review.findings import Example
from spite_env.render import narration

EXAMPLES, TRIES = 3, 12
TURNS_AROUND = 2


def clearest(
    name: str, disputes: np.ndarray, own: Evaluation, annotator: Annotator
) -> tuple[Example, ...]:
    """The judge's strongest objections that rollouts confirm, from games not won if it can."""
    is_won = own.records["outcome"][disputes["game"]] == WIN
    disputes, examples = disputes[np.lexsort((-disputes["regret"], is_won))], []
    _, first_of_each_game = np.unique(disputes["game"], return_index=True)
    for game, number, *_ in disputes[np.sort(first_of_each_game)[:TRIES]].tolist():
        episode, moment = own.episode(game), range(number, number + 1)
        (step,) = narration.steps_of(episode, moment)
        verdict = annotator.verdict(step)
        if verdict["verdict"] != "mistake" or verdict["kind"] != name:
            continue
        around = narration.whole_turns(episode, moment, TURNS_AROUND)
        replay = annotator.annotate(episode, around, [step.game.to_move])
        note = replay.moves[number - around.start]
        shared = "step", "move", "judge_move", "cost", "cost_ci95", "cost_in_cards"
        examples.append(Example(game=game, replay=replay, **{k: getattr(note, k) for k in shared}))
        if len(examples) == EXAMPLES:
            break
    return tuple(sorted(examples, key=lambda example: -example.cost))
