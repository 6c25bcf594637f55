"""Goes through a game, with the judge's verdict on each move."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from spite_agents.analysis.judge import SAME, Judge, as_in_a_match, regret
from spite_agents.analysis.kinds import NAMES, NO_KIND
from spite_agents.analysis.opinions import Explainer, Opinion
from spite_agents.analysis.replay.chance import Chance, is_fitted
from spite_agents.analysis.replay.figures import with_chances
from spite_agents.analysis.replay.records import Note, Replay, Turn
from spite_agents.analysis.replay.rollouts import confirmed_cost
from spite_agents.built_in import CHAMPION, as_recorded, versioned
from spite_agents.evaluation.progress import progress_bar
from spite_agents.loading import AgentLike, load_players
from spite_env import Episode, Game, Rules
from spite_env.engine import CONFIRMATION, FIRST_PILE, PAYOFF
from spite_env.inputs import MAX_THREADS, PathLike, check_flag, check_integer
from spite_env.play import copy_of_row, derive_seed, move_of, winner_of
from spite_env.render import Step, narration, order


def annotate(
    episode: Episode | PathLike,
    agent: AgentLike | None = None,
    judge: AgentLike = CHAMPION,
    *,
    player: int | None = None,
    threads: int = 1,
    progress: bool = False,
    trust_code: bool = False,
) -> Replay:
    """Annotate one game with its chances, its luck and its mistakes.

    The same episode always gets the same figures. They are shares, for the player who moves; the
    text and the page show them as points, which are hundredths.

    The chance of winning is a logistic curve, fitted to real results, over what `champion` makes of
    the position from both sides. Under other switches than a preset's, the nearer preset's curve is
    used. With more seats, other cards than two plain decks, `stalemate=pass` or payoff piles over
    26, there is no curve: the chances, the luck and the costs are None, `left_out` says so, and a
    disagreement is only an `opinion`.

    When a move draws or turns up cards, the face-down cards are dealt anew 96 times. `play` is the
    change in the chance up to the mean over those deals, and `luck` is the rest.

    Where the judge prefers another move (a value network must prefer it by 0.2 cards), both moves
    meet the same new deals of the cards that their player could not see. `champion` plays both
    seats for three more turns, and the chance of winning scores the ends. That score flatters the
    judge's move, so each pair whose games are not yet decided is corrected: 1 point and 0.3 cards
    are taken off, or 3 points and 0.8 cards between two discards, and 75% of the rest counts, or
    68% under `malice`.

    The evidence is weighed after 24, 64 and 128 pairs. A loss of at least 2 points and 2.5 standard
    errors is then measured again, on 32 to 256 fresh pairs, and is a mistake if that interval lies
    above zero too. A cost averages over the hands that the opponent might have held, so it can
    exceed the chance, which knows the real one.

    Args:
        episode: An episode, or its file.
        agent: An agent whose opinion of the moves is added.
        judge: Whose moves count as better, as for `review`.
        player: Picks the moves that `agent` is asked about. By default they are its own, if it
            played and is not the judge; else the losers'; else all. The `Replay` still holds every
            card, unlike the output of `spite replay --player`.
        threads: They change the speed, and never the result.
        progress: Show a progress bar, if standard error is a terminal.
        trust_code: Let code run that is stored in a run folder or a `.zip`.

    Returns:
        The figures of every turn and every move.

    Raises:
        InputError: For a damaged episode, a `player` who is not at its table, a judge that gives no
            values, or an agent that fails.

    Examples:
        >>> from spite_agents import annotate, evaluate
        >>> episode = evaluate("greedy", games=2, max_actions=6).episode(0)
        >>> len(annotate(episode).moves)
        6
    """
    episode = episode if isinstance(episode, Episode) else Episode.load(episode)
    annotator = Annotator.load(episode.rules, agent, judge, threads, trust_code=trust_code)
    seats, progress = annotator.seats_to_ask(episode, player), check_flag("progress", progress)
    return annotator.annotate(episode, range(len(episode.actions)), seats, progress=progress)


class Annotator:
    def __init__(
        self,
        rules: Rules,
        judge: Judge,
        explainer: Explainer | None,
        threads: int,
        *,
        asks_the_player: bool = False,
    ) -> None:
        """`asks_the_player` says that the explainer's agent made the moves it is asked about."""
        self._asks_the_player = asks_the_player
        self.chance = Chance(rules, threads) if is_fitted(rules) else None
        self.judge, self.explainer = judge, explainer
        self.agent = explainer.agent if explainer else None

    @classmethod
    def load(
        cls, rules: Rules, agent: Any, judge: Any, threads: int, *, trust_code: bool = False
    ) -> "Annotator":
        threads = check_integer("threads", threads, 1, MAX_THREADS)
        specs = [judge] if agent is None else [judge, agent]
        players, _ = load_players(specs, rules, trust_code=trust_code)
        players[-1].seed(0)
        explainer = None if agent is None else Explainer(players[1])
        return cls(rules, Judge(players[0], rules), explainer, threads)

    def seats_to_ask(self, episode: Episode, player: int | None) -> list[int]:
        """The agent's own moves, unless it is the judge, who has nothing to say of those."""
        if player is not None:
            return [check_integer("player", player, 0, episode.rules.players - 1)]
        name = self.agent and self.agent.name
        names = [(each, as_recorded(each), versioned(each)) for each in episode.players]
        own = [
            seat for seat in range(len(names)) if name in names[seat] and name != self.judge.name
        ]
        winner = winner_of(episode)
        return own or [seat for seat in range(len(names)) if seat != winner]

    def annotate(
        self,
        episode: Episode,
        steps: range,
        seats: Collection[int],
        *,
        progress: bool = False,
        after_each: Callable[[], object] = lambda: None,
    ) -> Replay:
        """Every turn that holds one of the steps. Its figures do not depend on the others."""
        steps, notes, previous = narration.whole_turns(episode, steps), [], None
        with progress_bar("moves", len(steps), is_shown=progress) as advance:
            for step in narration.steps_of(episode, range(max(steps.start - 1, 0), steps.stop)):
                if step.number in steps:
                    fields = _move(step, previous) | self.verdict(step)
                    notes.append(Note(**fields, **self._opinion(episode, step, seats)))
                    advance(1)
                    after_each()
                previous = step
        starts = set(narration.turn_starts(episode))
        replay = Replay(
            episode=episode,
            judge=self.judge.name,
            agent=self.agent.name if self.agent else None,
            steps=steps,
            turns=tuple(
                Turn(step=note.step, seat=note.seat) for note in notes if note.step in starts
            ),
            moves=tuple(notes),
            final_chances=None,
        )
        return with_chances(replay, self.chance) if self.chance else replay

    def verdict(self, step: Step) -> dict[str, Any]:
        """The fields of a `Note` that the judge and the rollouts decide."""
        number, played, game = step
        values, choice = self.judge.values(game, number), self.judge.choice(game, number)
        better, values = as_in_a_match(self.judge.agent, Opinion(choice, values), step)
        fields = {"judge_action": better, "judge_move": order(move_of(game, better))}
        fields |= {"judge_scores": values, "verdict": "agreed"}
        kind, loss = self.judge.kind_of(game, played, better), regret(values, played, better)
        if kind == NO_KIND or loss <= SAME:
            return fields
        fields |= {"verdict": "opinion", "kind": NAMES[kind]}
        if self.chance and loss > self.judge.slight:
            seed = derive_seed(game.seed, CONFIRMATION, number)
            state = copy_of_row(game).records["game"].copy()
            if cost := confirmed_cost(self.chance, state, played, better, seed):
                fields |= {"verdict": "mistake", "cost": cost.chance}
                fields |= {"cost_ci95": cost.ci95, "cost_in_cards": cost.cards}
        return fields

    def _opinion(self, episode: Episode, step: Step, seats: Collection[int]) -> dict[str, Any]:
        if self.explainer is None or step.game.to_move not in seats:
            return {}
        if (opinion := self.explainer.opinion_if_any(step.game, step.number)) is None:
            return {}
        choice, explanation = as_in_a_match(self.explainer.agent, opinion, step)
        # Asked again, one that draws lots or keeps a plan may name a move that it did not make.
        name = self.explainer.agent.built_in_name
        if self._asks_the_player or name == as_recorded(episode.players[step.game.to_move]):
            choice = choice if explanation.scores else step.action
        return {"agent_action": choice, "agent_scores": explanation}


def _move(step: Step, previous: Step | None) -> dict[str, Any]:
    number, action, game = step
    words = {"move": order(move_of(game, action)), "new_cards": _new_cards(previous, game)}
    return {"step": number, "seat": game.to_move, "action": action, **words}


def _new_cards(previous: Step | None, game: Game) -> tuple[str, ...]:
    """What the player to move has drawn or turned up since the last action."""
    if previous is None:
        return ()
    before, now = (each.position()["players"][game.to_move] for each in (previous.game, game))
    kept, move = Counter(before["hand"] + before["bonus"]), move_of(previous.game, previous.action)
    turned_up: list[str] = []
    if move.seat == game.to_move and move.source == PAYOFF:
        turned_up = now["payoff"][-1:] if before["payoff_seen"] == 1 else []
    elif move.seat == game.to_move and move.source < FIRST_PILE:
        kept -= Counter(move.cards)
    return (*turned_up, *(Counter(now["hand"] + now["bonus"]) - kept).elements())
