"""The game that every tab shows, the commands that change it, and the slow work that follows.

Commands come from the server's threads, and are quick. Agents and the judge think in the main
thread, without the lock, so that no wait holds up the page and Ctrl-C stops them.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spite_agents.analysis.judge import Judge
from spite_agents.built_in import BARE_NAMES, BuiltIn
from spite_agents.loading import AgentLike
from spite_cli.browser.live_game import LiveGame
from spite_cli.browser.reviewing import GameReview
from spite_cli.browser.saved_games import SavedGames, result_of
from spite_cli.interactive import seating
from spite_cli.interactive.seated_game import SeatedGame, load_judge, one_or_each, persons_seat
from spite_cli.terminal.messages import tell
from spite_env import Episode, Game, InputError, Rules
from spite_env.inputs import check_choice
from spite_env.play import Agent


class Outdated(InputError):
    """A command that was meant for an earlier moment, as the second of a double click is."""


def for_any_table(agent: Agent) -> AgentLike:
    """A built-in one is loaded anew, as it has other weights for other rules."""
    return BuiltIn(agent.name) if agent.built_in_name else agent


class Lobby:
    def __init__(
        self, saved: SavedGames, named: Sequence[Agent], judge: AgentLike, threads: int
    ) -> None:
        """`named` are the opponents from the command line. The page can load no other code."""
        self.saved, self._threads = saved, threads
        self._named = [agent for agent in named if agent.built_in_name is None]
        self.opponents: dict[str, AgentLike] = {name: BuiltIn(name) for name in BARE_NAMES}
        self.opponents |= {agent.name: for_any_table(agent) for agent in named}
        self._as_named = [self.opponents[agent.name] for agent in named]
        self._judge_for: Callable[[Rules], Judge] = functools.cache(
            lambda rules: load_judge(judge, rules)
        )
        self._lock = threading.Condition()
        self._number = 0  # Of the game, since the server started.
        self._game: LiveGame | None = None
        self._thinking: LiveGame | None = None  # Whose agent has the main thread.
        self.review: GameReview | None = None
        self.state: dict[str, Any] = {"revision": 0, "number": 0, "play": None, "review": None}

    def begin(self, seated: SeatedGame, path: Path | None = None) -> None:
        with self._changing():
            self._game, self.review = LiveGame(seated, path or self.saved.file_for()), None
            self._number += 1

    def look_at(self, episode: Episode) -> None:
        with self._changing():
            self._game, self.review = None, GameReview(episode)
            self._number += 1

    def farewell(self) -> str | None:
        with self._lock:
            return self._game.farewell() if self._game else None

    # The page's commands. Each names the game that it is meant for.

    def deal(self, number: int, rules: dict[str, Any], opponents: list[str]) -> None:
        with self._at(number):
            names = [check_choice("the opponent", name, list(self.opponents)) for name in opponents]
            specs = [self.opponents[name] for name in one_or_each(names)]
            self.begin(seating.new_deal(specs, rules, None, None))

    def open(self, number: int, name: str) -> None:
        with self._at(number):
            episode = Episode.load(path := self.saved.find(name))
            if result_of(episode) or (seat := persons_seat(episode)) is None:
                return self.look_at(episode)
            specs = seating.opponents_in(episode, seat, self._named)
            return self.begin(seating.resumed(episode, specs, None), path)

    def play_from(self, number: int, step: int, seat: int) -> None:
        with self._at(number):
            if self.review is None:
                raise InputError("only a game that has ended can be played on from")
            episode = self.review.episode
            check_choice("the seat", seat, list(range(episode.rules.players)))
            # Opponents that were named beside a finished game were meant for playing on from it.
            meant = self._as_named if self._game is None and self._number == 1 else []
            specs = meant or seating.opponents_in(episode, seat, self._named)
            self.begin(seating.from_step(episode, step, specs, seat))

    def move(self, number: int, changes: int, action: int) -> None:
        with self._playing(number, changes) as game:
            game.move(action)

    def undo(self, number: int, changes: int) -> None:
        with self._playing(number, changes) as game:
            game.undo()

    def hint(self, number: int, changes: int) -> None:
        with self._playing(number, changes) as game:
            game.require_turn()
            game.wants_hint, game.failure = game.hint is None, None

    def give_up(self, number: int) -> None:
        with self._playing(number) as game:
            game.resign()

    def retry(self, number: int) -> None:
        with self._at(number), self._changing():
            if failed := self.review or self._game:
                failed.failure = None

    @contextlib.contextmanager
    def _at(self, number: int) -> Iterator[None]:
        with self._lock:
            if number != self._number:
                raise Outdated("another game has begun")
            yield

    @contextlib.contextmanager
    def _playing(self, number: int, changes: int | None = None) -> Iterator[LiveGame]:
        with self._at(number):
            if self._game is None:
                raise InputError("no game is being played")
            if changes not in (None, self._game.changes):
                raise Outdated("the game has moved on")
            with self._changing():
                yield self._game

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        """Then `state` is replaced whole, so that it can be read without the lock."""
        with self._lock:
            yield
            game = self._game
            if game and game.seated.is_over and self.review is None:
                self.review = GameReview(game.seated.episode())
            is_held_up = self._thinking not in (None, game)
            self._publish(play=game and game.state() | {"is_held_up": is_held_up})
            self._lock.notify()

    def _publish(self, **parts: Any) -> None:
        parts |= {"revision": self.state["revision"] + 1, "number": self._number}
        self.state = self.state | parts | {"review": self.review and self.review.state()}

    # The slow work.

    def work(self) -> None:
        """Waits for a piece of it, though not so long that Windows would miss a Ctrl-C."""
        with self._lock:
            job = self._lock.wait_for(self._next_job, timeout=0.5)
        if job:
            with contextlib.suppress(Outdated):
                job()

    def _next_job(self) -> Callable[[], None] | None:
        game, review = self._game, self.review
        if review is not None:
            return functools.partial(self._make_review, review) if review.is_due else None
        if game is None or game.failure:
            return None
        if not game.seated.is_persons_turn:
            self._thinking = game
            return functools.partial(self._play_opponent, game)
        if game.wants_hint:
            return functools.partial(self._find_hint, game, game.changes, game.seated.game.copy())
        return None

    def _play_opponent(self, game: LiveGame) -> None:
        name = game.seated.names[game.seated.game.to_move]
        with self._failing(game, name):
            try:
                actions = game.seated.opponents_turn()
            finally:
                self._thinking = None
            with self._changing():
                if game is self._game and not game.seated.has_resigned:
                    game.play(actions)

    def _find_hint(self, game: LiveGame, changes: int, position: Game) -> None:
        with self._failing(game, "The judge"):
            hint = self._judge_for(position.rules).choice(position, len(position.episode().actions))
            with self._changing():
                if game.changes == changes and game.wants_hint:
                    game.wants_hint, game.hint = False, hint

    def _make_review(self, review: GameReview) -> None:
        def count() -> None:
            with self._lock:
                if review is not self.review:
                    raise Outdated
                review.moves_done += 1
                self._publish()

        review.moves_done = 0
        with self._failing(review, "The judge"):
            review.make(self._judge_for(review.episode.rules), self._threads, count)
            with self._lock:
                self._publish()

    @contextlib.contextmanager
    def _failing(self, part: LiveGame | GameReview, who: str) -> Iterator[None]:
        try:
            yield
        except Outdated:
            raise
        except InputError as error:
            tell(f"spite: {error}")  # It may name a hidden card, so the page is not told it.
            with self._changing():
                part.failure = f"{who} has failed. The terminal says why."
                if isinstance(part, LiveGame):
                    part.wants_hint = False
