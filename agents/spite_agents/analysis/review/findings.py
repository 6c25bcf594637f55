"""What a review found."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from spite_agents.analysis.kinds import in_words
from spite_agents.analysis.replay.chance import WHERE_FITTED, is_fitted
from spite_agents.analysis.replay.page import finite, game_on_page, replay_page
from spite_agents.analysis.replay.records import Replay
from spite_agents.evaluation.comparison import compare
from spite_agents.evaluation.intervals import Interval, mean_interval
from spite_agents.evaluation.reports import equal_share_note
from spite_agents.evaluation.results import LOSS, WIN, Evaluation, by_forfeit, provenance
from spite_agents.evaluation.sheets import points, points_range
from spite_env import Episode, Rules
from spite_env.inputs import PathLike, write_atomically
from spite_env.play import episode_content
from spite_env.render import in_notebook, page, printable

PARTS_AND_WHOLE = (
    "Each kind is measured alone, so the parts need not add up to the whole gap. Where an interval "
    "includes zero, these games do not show that the kind costs anything."
)
LEFT_OUT = (
    f"The costs of the examples are left out: {WHERE_FITTED}. The gains are measured in whole "
    "games, but an example is only the judge's opinion."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Gain:
    """What the same deals gave beyond the agent's own games.

    Attributes:
        gain: The difference in win rate, paired by deal.
        ci95: Its 95% interval.
        cards: The difference in final lead, in payoff cards, which is steadier.
        cards_ci95: Its 95% interval.
    """

    gain: float
    ci95: Interval
    cards: float
    cards_ci95: Interval

    def __repr__(self) -> str:
        return f"<Gain of {_in_points(self)}, and {self.cards:+z.2f} cards>"


@dataclass(frozen=True, kw_only=True, repr=False)
class Example:
    """One mistake that rollouts confirm.

    Where the review has `left_out` the costs, they are None, and it is only the judge's opinion.

    Attributes:
        game: The number of its game in the review's `evaluation`.
        step: How many actions came before it.
        move: What was played, in words.
        judge_move: What the judge would have played.
        cost: The chance of winning that it lost.
        cost_ci95: The 95% interval of that cost.
        cost_in_cards: The payoff cards of final lead that it lost.
        replay: Its turn, and two turns on each side.
    """

    game: int
    step: int
    move: str
    judge_move: str
    cost: float | None
    cost_ci95: Interval | None
    cost_in_cards: float | None
    replay: Replay = field(repr=False)

    @property
    def episode(self) -> Episode:
        """The whole game."""
        return self.replay.episode

    @property
    def regret(self) -> float:
        """What the move loses by the judge's own values, as in its `Note`."""
        return self.replay.moves[self.step - self.replay.steps.start].regret

    def _repr_html_(self) -> str:
        document = replay_page(self.episode, self.replay.to_dict(), step=self.step, game=self.game)
        return in_notebook(document, repr(self))

    def __repr__(self) -> str:
        cost = "" if self.cost is None else f", {points(-self.cost)} points"
        return (
            f"<Example in game {self.game}, step {self.step}{cost}: it chose to {self.move}; "
            f"the judge would {self.judge_move}>"
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class Kind(Gain):
    """One kind of mistake, and the `Gain` when the judge overrules only moves of that kind.

    Attributes:
        name: Such as `missed_payoff`.
        explanation: What it means, in a sentence.
        per_game: The disagreements of this kind in each of the agent's own games, confirmed or not.
        examples: Up to three of the judge's strongest objections, in games that were still open,
            that rollouts confirm, unless the costs are `left_out`. Games that the agent did not win
            are searched first.
    """

    name: str
    explanation: str
    per_game: float
    examples: tuple[Example, ...] = field(repr=False)

    def _repr_html_(self) -> str:
        rules = next((each.episode.rules for each in self.examples), Rules())
        alone = {"kinds": [_kind_on_page(self, rules)], "no_example": "It has no example."}
        alone["left_out"] = "" if is_fitted(rules) else LEFT_OUT
        return in_notebook(page(self.name, review=alone), repr(self))

    def __repr__(self) -> str:
        count = len(self.examples)
        return (
            f"<Kind {self.name}: {self.per_game:.2f} moves a game, worth {_in_points(self)}; "
            f"{count} example{'s' * (count != 1)}>"
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class Review:
    """What each kind of mistake costs an agent. A notebook shows it as a page.

    Attributes:
        evaluation: The agent's own games.
        judge: The judge's name.
        judge_evaluation: The judge's games, on the same deals.
        total: The gain when the judge plays every move.
        kinds: Costliest first. Each is measured alone, so they need not add up to `total`.
    """

    evaluation: Evaluation
    judge: str
    judge_evaluation: Evaluation
    total: Gain
    kinds: tuple[Kind, ...]

    @property
    def left_out(self) -> str | None:
        """Which figures are None at this table, and why. None if it has them all."""
        return None if is_fitted(self.evaluation.rules) else LEFT_OUT

    def to_dict(self) -> dict[str, Any]:
        """Give it as `spite review --json` prints it, but for each example's `command`.

        Returns:
            The records under their names here, with the format's `version`. Each example has its
            `episode`. `left_out` is there only if something is, and then each example's `regret`
            is too.
        """
        return provenance() | {
            "judge": self.judge,
            **({"left_out": self.left_out} if self.left_out else {}),
            "total": _fields_of(self.total),
            "kinds": [
                _fields_of(kind) | {"examples": list(map(_with_episode, kind.examples))}
                for kind in self.kinds
            ],
            "evaluation": self.evaluation.to_dict(),
            "judge_evaluation": self.judge_evaluation.to_dict(),
        }

    def save_html(self, path: PathLike) -> None:
        """Write the page, with two turns on each side of each example.

        Args:
            path: A file, which is replaced whole or not at all.

        Raises:
            OSError: If it cannot be written.
        """
        write_atomically(path, self._page())

    def _repr_html_(self) -> str:
        return in_notebook(self._page(), repr(self))

    def __repr__(self) -> str:
        own, judges = self.evaluation, self.judge_evaluation
        first = "".join(
            f"; first {in_words(kind.name, own.rules).label}, "
            f"{points(kind.gain)} ({points_range(kind.ci95)})"
            for kind in kinds_to_show(self)[:1]
        )
        return printable(
            f"<Review of {own.agent} against {own.opponent}: {own.wins} wins, {own.losses} losses, "
            f"{own.draws} draws ({own.truncated} cut short); {self.judge} {judges.wins}, "
            f"{judges.losses}, {judges.draws} ({judges.truncated}){first}>"
        )

    def _page(self) -> str:
        own = self.evaluation
        kinds = [_kind_on_page(kind, own.rules) for kind in kinds_to_show(self)]
        summary = {name: getattr(own, name) for name in ("agent", "opponent", "games")}
        summary["results"] = [
            {"win_rate": result.win_rate, "outcomes": outcomes(result)}
            for result in (own, self.judge_evaluation)
        ]
        summary |= {"rules": str(own.rules), "seed": str(own.seed), "judge": self.judge}
        summary |= {"total": _fields_of(self.total), "kinds": kinds, "caveat": PARTS_AND_WHOLE}
        summary |= {"left_out": self.left_out, "no_example": no_example(self)}
        summary["costliest"] = costliest(self)
        if own.rules.players > 2:
            summary["equal_share"] = equal_share_note(own.equal_share)
        return page(f"Review of {own.agent}", review=summary)


def gain_over(own: Evaluation, helped: Evaluation) -> dict[str, Any]:
    """The fields of a `Gain`."""
    wins, cards = compare(helped, own), _final_leads(helped) - _final_leads(own)
    in_cards = {
        "cards": float(cards.mean()),
        "cards_ci95": mean_interval(cards, own.rules.payoff_size, own.rules.players),
    }
    return {"gain": wins.difference, "ci95": wins.ci95} | in_cards


def outcomes(result: Evaluation) -> str:
    """How its games ended, which a win rate does not tell."""
    counts = (
        f"{result.wins:,} win{'s' * (result.wins != 1)}{by_forfeit(result, WIN)}, "
        f"{result.losses:,} loss{'es' * (result.losses != 1)}{by_forfeit(result, LOSS)}, "
        f"{result.draws:,} draw{'s' * (result.draws != 1)}"
    )
    cut_short = f", {result.truncated:,} of them cut short at {result.max_actions:,} actions"
    return counts + (cut_short if result.truncated else ", none cut short")


def kinds_to_show(review: Review) -> list[Kind]:
    """Those that happened."""
    return [kind for kind in review.kinds if kind.per_game]


def costliest(review: Review) -> str:
    """Which kind costs most, claiming no more than the intervals do."""
    if not (kinds := kinds_to_show(review)):
        return "The judge would have changed none of its moves."
    first, *others = kinds
    label = in_words(first.name, review.evaluation.rules).label
    if first.ci95[0] <= 0:
        return f"No kind clearly costs most. Overruling {label} gains {_in_points(first)}."
    is_close = others and others[0].ci95[1] >= first.gain
    close = ", though the next is close" if is_close else ""
    return f"The kind that costs most is {label}{close}. Overruling it gains {_in_points(first)}."


def no_example(review: Review) -> str:
    return "No clear example was found." if review.left_out else "Rollouts confirmed no example."


def _in_points(gain: Gain) -> str:
    return f"{points(gain.gain)} points of win rate ({points_range(gain.ci95)})"


def _kind_on_page(kind: Kind, rules: Rules) -> dict[str, Any]:
    examples = [
        _figures_of(each)
        | {"replay": game_on_page(each.episode, each.replay.to_dict(), each.step, game=each.game)}
        for each in kind.examples
    ]
    return _fields_of(kind) | {"label": in_words(kind.name, rules).label, "examples": examples}


def _final_leads(result: Evaluation) -> np.ndarray:
    return result.records["opponent"]["payoff_left"] - result.records["agent"]["payoff_left"]


def _fields_of(record: Any) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(record) if each.repr}


def _figures_of(example: Example) -> dict[str, Any]:
    opinion = {"regret": finite(example.regret)} if example.cost is None else {}
    return _fields_of(example) | opinion


def _with_episode(example: Example) -> dict[str, Any]:
    return _figures_of(example) | {"episode": episode_content(example.episode)}
