"""Training data for language models: prompts from real games, and the judge's score for a reply."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from spite_agents.analysis.judge import Judge, regret
from spite_agents.analysis.replay.luck import trajectory_of
from spite_agents.built_in import CHAMPION, GREEDY
from spite_agents.evaluation.match import MAX_GAMES, Match
from spite_agents.evaluation.progress import progress_bar
from spite_agents.language.completion import Messages, messages_for
from spite_agents.loading import AgentLike, OpponentsLike, load_sides
from spite_env import Episode, Game, InputError, Rules, text
from spite_env.engine import DEMONSTRATION
from spite_env.inputs import brief, check_flag, check_integer
from spite_env.play import RulesLike, first_twins, position_content, resolve_seed

MAX_TURNS = 1_000_000
TURNS_A_GAME = 4  # More would be much alike.
GAMES_AT_ONCE = 16


class GradedTurns(list[dict[str, Any]]):
    """A list of turns, for `datasets.Dataset.from_list`, which also scores replies to them.

    Each turn is a dict:

    | key | value |
    |---|---|
    | `prompt` | the messages that a `LanguageModel` would get |
    | `best_reply` | the judge's own, to imitate |
    | `position` | JSON text, from which a reply is scored. It has the hidden cards too |
    | `game`, `step` | where it comes from. Split by `game`, as the turns of one are alike |
    | `prompt_version` | `text.VERSION` |

    Scoring needs only the `position`, so any `GradedTurns` with the same rules scores a stored
    dataset.
    """

    def __init__(self, turns: Iterable[dict[str, Any]], judge: Judge, rules: Rules) -> None:
        super().__init__(turns)
        self._judge, self._rules = judge, rules

    def regret(self, turn: Mapping[str, Any], reply: str | Messages) -> float:
        """Tell what a reply gives up, by the judge's values.

        That is the sum, over the moves that would be played, of how far each falls short of the
        judge's best. A reply that stops in mid-turn gives up nothing by that, as the model would be
        asked again.

        Args:
            turn: One of the list, or a row of a dataset.
            reply: What the model wrote, or messages of which that is the last.

        Returns:
            0 or more, in the judge's unit: payoff cards for `champion`. It is infinite for a reply
            that is unreadable or illegal, or has a move that the judge rules out.

        Raises:
            InputError: For a turn or a reply of another form, or if the judge fails.
        """
        game, written = self._game_of(turn), _text_of(reply)
        try:
            actions = text.parse(game, written)
        except InputError:
            return math.inf
        lost = 0.0
        for step, action in enumerate(actions):
            values = self._judge.values(game, step)
            lost += regret(values, action, next(iter(values.scores)))
            game.step(action)
        return lost

    def reward(
        self, completions: Sequence[str | Messages], position: Sequence[str], **others: object
    ) -> list[float]:
        """Score many replies, as a reward function for TRL.

        Args:
            completions: The replies.
            position: That column of their turns.
            **others: What else a trainer passes, which is not read.

        Returns:
            For each, 1 / (1 + `regret`): 1 for the best, and 0 for one that is unreadable or
            illegal. It is not told whether a reply was cut off.

        Raises:
            InputError: As `regret` does, or unless there is a position for each reply.
        """
        if isinstance(completions, str) or len(completions) != len(position):
            raise InputError("give a list of replies, and a list with the position of each")
        pairs = zip(position, completions, strict=True)
        return [1 / (1 + self.regret({"position": each}, reply)) for each, reply in pairs]

    def _game_of(self, turn: Mapping[str, Any]) -> Game:
        try:
            position = dict(json.loads(turn["position"]))
        except (LookupError, TypeError, ValueError):
            raise InputError(f"expected a turn with its position, not {brief(turn)}") from None
        return Game.from_position(position, self._rules, seed=0)


def graded_turns(
    count: int,
    judge: AgentLike = CHAMPION,
    rules: RulesLike | None = None,
    seed: int | None = 0,
    *,
    agent: AgentLike | None = None,
    opponent: OpponentsLike = GREEDY,
    progress: bool = False,
    trust_code: bool = False,
) -> GradedTurns:
    """Give decisions from real games, each with its prompt, and a way to score any reply.

    They are moments with a choice, up to four from each game. Many are in mid-turn, where a model
    that writes one move at a time is asked too. Their deals are never those of an evaluation.
    A larger `count` only adds turns.

    Args:
        count: How many, up to 1,000,000.
        judge: Whose values score the replies, as for `review`.
        rules: A preset, with any switches. By default the first trained agent's, else `standard`.
        seed: Chooses the deals and the moments. None takes a fresh one.
        agent: Whose decisions they are. By default the judge's.
        opponent: Whom it plays, as for `evaluate`.
        progress: Show a progress bar, if standard error is a terminal.
        trust_code: Let code run that is stored in a run folder or a `.zip`.

    Returns:
        A list of dicts, with the methods `regret` and `reward`.

    Raises:
        InputError: For a bad value or spec, a judge that gives no values, or an agent that fails.

    Examples:
        >>> from spite_agents import graded_turns
        >>> turns = graded_turns(3)
        >>> turns.regret(turns[0], turns[0]["best_reply"]), turns.regret(turns[0], "I pass.")
        (0.0, inf)
    """
    count = check_integer("count", count, 1, MAX_TURNS)
    specs = [judge, judge if agent is None else agent]
    (judging, player), rival, rules = load_sides(specs, opponent, rules, trust_code=trust_code)
    terms: dict[str, Any] = {"games": MAX_GAMES, "stream": DEMONSTRATION, "repeats_deals": False}
    match = Match(player=player, opponent=rival, rules=rules, seed=resolve_seed(seed), **terms)
    turns = GradedTurns([], grader := Judge(judging, rules), rules)
    with progress_bar("turns", count, is_shown=check_flag("progress", progress)) as advance:
        for number, step, game in itertools.islice(_decisions(match), count):
            turn = {
                "prompt": messages_for(game),
                "best_reply": text.write(game, _best_actions(game, grader, step)),
                "position": json.dumps(position_content(game.position(), rules)),
            }
            turns.append(turn | {"game": number, "step": step, "prompt_version": text.VERSION})
            advance(1)
    return turns


def _decisions(match: Match) -> Iterator[tuple[int, int, Game]]:
    for first in range(0, match.games, GAMES_AT_ONCE):
        played, found = match.result([match.play(range(first, first + GAMES_AT_ONCE))]), 0
        for index, seat in enumerate(played.records["seat"].tolist()):
            choices = itertools.islice(_choices_in(played.episode(index), seat), TURNS_A_GAME)
            for step, game in sorted(choices, key=lambda choice: choice[0]):
                found += 1
                yield first + index, step, game
        if not found:
            raise InputError(f"{match.player.name} had no choice to make in {played.games} games")


def _choices_in(episode: Episode, seat: int) -> Iterator[tuple[int, Game]]:
    """In a random order."""
    own = (trajectory_of(episode).states["to_move"] == seat).nonzero()[0]
    for step in np.random.default_rng(episode.seed).permutation(own).tolist():
        if len(set(first_twins(game := episode.game(step)).values())) > 1:
            yield step, game


def _best_actions(game: Game, judge: Judge, step: int) -> Iterator[int]:
    game = game.copy()
    while True:
        yield (action := next(iter(judge.values(game, step).scores)))
        game.step(action)


def _text_of(reply: Any) -> str:
    try:
        written = reply if isinstance(reply, str) else reply[-1]["content"]
    except (LookupError, TypeError):
        written = None
    if not isinstance(written, str):
        raise InputError(f"a reply must be text or a list of messages, not {brief(reply)}")
    return written
