"""`search`: the champion, with look-ahead over resampled hidden cards."""

import numpy as np

from spite_agents.champion import Champion, shipped_model
from spite_agents.model import Model
from spite_agents.planning.lookahead import SAMPLES_A_CALL, SCRATCH, Searcher, search_turns
from spite_agents.planning.rollout import rollout_with
from spite_env.errors import check_integer
from spite_env.games import Games
from spite_env.rules import RulesLike
from spite_env.threads import raise_if_stopped

DEFAULT_RESAMPLES, MAX_RESAMPLES = 32, 100_000


class Search(Champion):
    """Its `explain` is the champion's, from before the look-ahead."""

    chunk = 8

    def __init__(self, model: Model, *, resamples: int, seed: int | None = None) -> None:
        self.resamples = check_integer("resamples", resamples, 1, MAX_RESAMPLES)
        name = "search" if resamples == DEFAULT_RESAMPLES else f"search,resamples={resamples}"
        super().__init__(model, name=name, seed=seed)

    def play_rows(self, games: Games, rows: np.ndarray, line: np.ndarray) -> None:
        judge, scratch = self.judge(), np.zeros(1, SCRATCH)
        searcher = Searcher(judge, rollout_with(judge), self.resamples, scratch)
        for row in np.array_split(rows, max(len(rows), 1)):  # No rows is a call to compile.
            is_paused = True
            while is_paused:
                raise_if_stopped()
                scratch["allowance"] = SAMPLES_A_CALL
                search_turns(games.records, games.log, row, searcher, line)
                is_paused = bool(scratch["sampled"][0])


def load_search(
    rules: RulesLike | None = None, seed: int | None = None, resamples: int = DEFAULT_RESAMPLES
) -> Search:
    return Search(shipped_model(rules), resamples=resamples, seed=seed)
