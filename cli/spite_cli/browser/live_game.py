"""A game that is being played in a browser, and all that the page may be told of it."""

from pathlib import Path
from typing import Any

from spite_cli.browser.choices import choices, ends_turn
from spite_cli.browser.saved_games import is_kept_by_us
from spite_cli.interactive.seated_game import SeatedGame
from spite_cli.terminal.saving import save_game
from spite_cli.terminal.screen import command_line
from spite_env import Episode, InputError
from spite_env.play import episode_frames, move_of, shows_new_card
from spite_env.render import move_on_page

STEPS_SENT = 200  # The page shows the others' moves from these, and lists them.


class LiveGame:
    def __init__(self, seated: SeatedGame, path: Path) -> None:
        self.seated, self.path = seated, path
        self.changes = 0  # A move names the count that it was made at, so none is made twice.
        self.wants_hint = False
        self.hint: int | None = None
        self.failure: str | None = None  # An agent's, which nothing follows until a retry.
        self._saved: Episode | None = None
        self._save_failure: str | None = None
        self._save()

    def move(self, action: int) -> None:
        self.require_turn()
        self.play([action])

    def play(self, actions: list[int]) -> None:
        for action in actions:
            self.seated.game.step(action)
        self._changed()

    def undo(self) -> None:
        self.require_turn()
        if not self._can_undo(episode := self.seated.episode()):
            raise InputError("a move can be taken back only in its turn, and before a new card")
        self.seated.game = episode.game(len(episode.actions) - 1)
        self._changed()

    def resign(self) -> None:
        if not self.seated.is_over:
            self.seated.has_resigned = True
            self._changed()

    def require_turn(self) -> None:
        if not self.seated.is_persons_turn:
            raise InputError("it is not your turn")

    def state(self) -> dict[str, Any]:
        seated, episode = self.seated, self.seated.episode()
        game, steps = seated.game, range(len(episode.actions))[-STEPS_SENT:]
        is_to_move = seated.is_persons_turn
        return {
            "changes": self.changes,
            "game": episode_frames(episode, steps, seated.seat),
            "choices": choices(game) if is_to_move else None,
            "can_undo": is_to_move and self._can_undo(episode),
            "wants_hint": self.wants_hint,
            "hint": None if self.hint is None else move_on_page(move_of(game, self.hint)),
            "failure": self.failure,
            "file": str(self.path),
            "save_failure": self._save_failure,
            "resume": None if self._save_failure else self.resume_command(),
        }

    def resume_command(self) -> str:
        words = ["play", "--browser", "--resume", self.path, *self.seated.opponent_flags()]
        # Otherwise the game would go on in a copy, and the user's file would stay behind.
        return command_line(*words, *["--save", self.path] * (not is_kept_by_us(self.path)))

    def farewell(self) -> str:
        self._save()
        return self._save_failure or f"Saved. To open it: {self.resume_command()}"

    def _can_undo(self, episode: Episode) -> bool:
        if not episode.actions:
            return False
        before, action = episode.game(len(episode.actions) - 1), episode.actions[-1]
        is_own = before.to_move == self.seated.seat
        return is_own and not shows_new_card(before, action) and not ends_turn(before, action)

    def _changed(self) -> None:
        self.changes += 1
        self.wants_hint, self.hint, self.failure = False, None, None
        self._save()

    def _save(self) -> None:
        episode = self.seated.episode()
        try:
            save_game(episode, self.path, replacing=self._saved)
            self._saved, self._save_failure = episode, None
        except (OSError, InputError) as error:
            cause = getattr(error, "strerror", None) or error
            self._save_failure = f"This game cannot be saved in {self.path}: {cause}."
