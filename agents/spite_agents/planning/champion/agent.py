"""`champion`: a learned value function that weighs each way to play the turn."""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from spite_agents.explanation import Explanation
from spite_agents.model import Model
from spite_agents.planning.champion.endings import (
    PLANS,
    Valuer,
    champion_turns,
    is_weighed,
    score_actions,
)
from spite_agents.planning.champion.network import (
    LANES,
    MAX_FIRST_LAYER,
    MAX_SECOND_LAYER,
    Weights,
    weight_shapes,
)
from spite_env.errors import InputError
from spite_env.inputs.checks import check_integer
from spite_env.jit.threads import for_chunks
from spite_env.play.agent import CompiledAgent, RulesWatch, live_copy
from spite_env.play.game import Game
from spite_env.play.rows import GameRows
from spite_env.switches import Rules, shortest_form

SHIPPED = Path(__file__).parents[2] / "weights"
SCORES_A_CALL = 512

_per_thread = threading.local()


class Champion(CompiledAgent):
    """Plays with any model of the kind "value"."""

    chunk = 128
    max_nodes, width = 512, 6

    def __init__(self, model: Model, *, name: str = "champion", seed: int | None = None) -> None:
        super().__init__(seed)
        self.name, self.rules, self.model = name, model.rules, model
        self._weights = weights_of(model)
        self._rules_watch = RulesWatch(model.rules)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays may come back read-only, which would compile everything a second time.
        self.__dict__.update(state, _weights=weights_of(state["model"]))

    def play_rows(self, games: GameRows, rows: np.ndarray, line: np.ndarray) -> None:
        champion_turns(games.records, games.log, rows, self.valuer(), line)

    def play_turns(self, games: GameRows, rows: np.ndarray) -> None:
        self._rules_watch.check(self.name, games.rules)
        super().play_turns(games, rows)

    def explain(self, game: Game) -> Explanation:
        """The value of each legal action, with the rest of the turn played at its best.

        It never holds back its payoff card, so it scores no such action above its own choice.
        """
        games, legal = live_copy(game), game.legal_actions()
        self._rules_watch.check(self.name, games.rules)
        values = self.score(games, np.zeros(len(legal), np.int64), np.array(legal, np.int64))
        best = max(v for a, v in zip(legal, values, strict=True) if is_weighed(games.records, a))
        scores = dict(zip(legal, np.minimum(values, best).tolist(), strict=True))
        return Explanation(scores=scores, value=float(best), unit="cards")

    def score(self, games: GameRows, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """As `explain` does, for one legal action in each of the rows."""
        scores = np.empty(len(rows))

        def work(part: slice) -> None:
            score_actions(games.records, rows[part], actions[part], self.valuer(), scores[part])

        for_chunks(work, len(rows), SCORES_A_CALL, games.threads)
        return scores

    def valuer(self) -> Valuer:
        if not hasattr(_per_thread, "plans"):
            _per_thread.plans = np.zeros(1, PLANS)
        return Valuer(self._weights, self.max_nodes, self.width, _per_thread.plans)


def weights_of(model: Model) -> Weights:
    sizes = model.architecture
    shapes = weight_shapes(
        check_integer("the model's first_layer", sizes.get("first_layer"), 1, MAX_FIRST_LAYER),
        check_integer("the model's second_layer", sizes.get("second_layer"), 1, MAX_SECOND_LAYER),
    )
    if sizes["second_layer"] % LANES:
        raise InputError(f"the model's second_layer must be a multiple of {LANES}")
    model.check_weights(shapes)
    return Weights(**{name: np.array(model.weights[name], order="C") for name in shapes})


def shipped_model(rules: Rules) -> Model:
    """The model for the preset that is nearest to the rules."""
    return Model.load(SHIPPED / shortest_form(rules)["base"])
