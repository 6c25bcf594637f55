"""The review of a game that has ended. Only now may the page know every card."""

from collections.abc import Callable
from typing import Any

from spite_agents.analysis.judge import Judge
from spite_agents.analysis.replay.annotate import Annotator
from spite_agents.analysis.replay.page import game_on_page, replay_page
from spite_cli.browser.saved_games import result_of
from spite_cli.interactive.seated_game import persons_seat
from spite_env import Episode


class GameReview:
    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self.seat = persons_seat(episode)
        self.moves_done = 0
        self.failure: str | None = None
        self._result = result_of(episode) or "An unfinished game"
        self._records: dict[str, Any] = {}
        self._on_page: dict[str, Any] | None = None

    @property
    def is_due(self) -> bool:
        return self._on_page is None and self.failure is None

    def make(self, judge: Judge, threads: int, after_each: Callable[[], None]) -> None:
        episode, steps = self.episode, range(len(self.episode.actions))
        annotator = Annotator(episode.rules, judge, None, threads)
        self._records = annotator.annotate(episode, steps, (), after_each=after_each).to_dict()
        self._on_page = game_on_page(episode, self._records, len(steps)) | {"near": self.seat}

    def page(self) -> str | None:
        return replay_page(self.episode, self._records) if self._records else None

    def state(self) -> dict[str, Any]:
        return {
            "result": self._result,
            "seat": self.seat,
            "done": self.moves_done,
            "total": len(self.episode.actions),
            "failure": self.failure,
            "game": self._on_page,
        }
