"""A person at the terminal, playing one game."""

import contextlib
import functools
import itertools
import re
import shutil
import sys
import textwrap
from pathlib import Path

from spite_agents.built_in import BuiltIn
from spite_cli.interactive.help import help_text
from spite_cli.interactive.seated_game import SeatedGame, load_judge
from spite_cli.terminal.messages import tell
from spite_cli.terminal.saving import (
    output_file,
    save_game,
    saving_failures,
    unused_file,
    would_lose,
)
from spite_cli.terminal.screen import command_line, show, thinking
from spite_env import InputError
from spite_env.inputs import is_plain_file
from spite_env.play import move_of, parse_move, passed_over
from spite_env.render import (
    narration,
    notation,
    order,
    pass_sentence,
    printable,
    seat_labels,
    sentence,
)

YOU_PASS, PASSED = "You have no action, and are passed over", "(passed over)"


class TerminalGame:
    def __init__(self, seated: SeatedGame, judge: str, save_to: Path | None) -> None:
        # One that the user names fails at once, and ours is not compiled before the first hint.
        self._judge = None if isinstance(judge, BuiltIn) else load_judge(judge, seated.game.rules)
        self._seated, self._game, self._seat = seated, seated.game, seated.seat
        self._judge_spec, self._is_duel = judge, len(seated.opponents) == 1
        # Of several opponents, some may share a name.
        names = seated.names
        self._called = list(map(printable, names)) if self._is_duel else seat_labels(names)
        self._show = functools.partial(show, numbered=seated.game.rules.numbered)
        self._save_to = self._last_saved = save_to
        self._listed: list[int] = []  # While a list is on the screen, a number picks from it.
        self._news: list[tuple[int, str]] = []  # Seats and their moves, since the person's.

    def play(self) -> None:
        if sys.stdin.isatty():
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401 (it gives `input` editing and a history)
        show(narration.heading(self._seated.episode()), "Type help to see how moves are written.")
        try:
            with saving_failures():
                self._play_to_the_end()
        except (EOFError, KeyboardInterrupt):
            show("", "You left the game.")
        finally:
            if self._save_to is not None:
                self._save(self._save_to)

    def _play_to_the_end(self) -> None:
        game = self._game
        while not self._seated.is_over:
            self._save_as_it_goes()
            if game.to_move == self._seat:
                self._show_table()
                self._play([self._ask_for_action()])
            else:
                with thinking():
                    actions = self._seated.opponents_turn()
                self._play(actions)
        self._show_table()
        if (forfeiter := self._seated.episode().forfeiter) is not None:
            show("", f"{self._called[forfeiter]} forfeits, as it gave no legal move.")
        elif game.winner is None:
            show("", "The game is drawn.")
        else:
            show(
                "",
                "You win!" if game.winner == self._seat else f"{self._called[game.winner]} wins.",
            )

    def _play(self, actions: list[int]) -> None:
        show("")
        for action in actions:
            move = move_of(self._game, action)
            self._game.step(action)
            if move.seat == self._seat:
                self._show(f"You {order(move)}")
                self._news = []
            else:
                whose = "your" if move.next_seat == self._seat else ""
                self._show(sentence(move, self._called[move.seat], whose))
                self._news.append((move.seat, notation(move)))
            for seat in passed_over(move, self._game):
                show(YOU_PASS if seat == self._seat else pass_sentence(self._called[seat]))
                self._news.append((seat, PASSED))

    def _ask_for_action(self) -> int:
        while True:
            try:
                action = self._obey(input("number or move> " if self._listed else "move> ").strip())
            except (InputError, UnicodeError) as error:
                show(printable(str(error)))
            else:
                if action is not None:
                    self._listed = []
                    return action

    def _obey(self, entry: str) -> int | None:
        command, _, rest = entry.partition(" ")
        match command.lower():
            case "":
                pass
            case "help" | "?":
                show(help_text(self._game.rules))
            case "moves" | "list":
                self._list_moves()
            case "hint":
                self._hint()
            case "table":
                self._show_table()
            case "save":
                self._save_as(rest.strip().strip("\"'"))
            case "quit" | "exit":
                raise EOFError
            case _ if self._listed and re.fullmatch(r"[0-9]{1,9}", entry):
                if not 1 <= int(entry) <= len(self._listed):
                    raise InputError(f"pick a number from 1 to {len(self._listed)}")
                return self._listed[int(entry) - 1]
            case _:
                return parse_move(entry, self._game)
        return None

    def _show_table(self) -> None:
        table = narration.table(self._game, self._seated.names, self._seat, has_status=False)
        lines = ["", *table, ""]
        columns, rows = shutil.get_terminal_size()
        if self._news and sys.stdout.isatty() and len(self._news) + len(lines) >= rows:
            # The sentences scroll out of sight, so the others' turns are told again, in short.
            lines = ["", *filter(None, lines), *textwrap.wrap(self._recap(), columns - 1)]
        self._show(*lines)

    def _recap(self) -> str:
        parts = []
        for seat, news in itertools.groupby(self._news, lambda each: each[0]):
            who = self._called[seat] if self._is_duel else f"player_{seat}"
            told = " ".join(text for _, text in news)
            parts.append(f"{who} {told}" if told.startswith(PASSED) else f"{who} played {told}")
        return "; ".join(parts)

    def _list_moves(self) -> None:
        self._listed = self._game.legal_actions()
        for number, action in enumerate(self._listed, start=1):
            self._show(f"{number:3}  {order(move_of(self._game, action))}")

    def _hint(self) -> None:
        game = self._game
        with thinking():
            self._judge = self._judge or load_judge(self._judge_spec, game.rules)
            best = self._judge.choice(game, len(game.episode().actions))
        name = printable(self._judge_spec.removeprefix("built-in:"))
        self._show(f"{name} would {order(move_of(game, best))}")

    def _save_as_it_goes(self) -> None:
        """So that a closed terminal or a kill loses nothing. A pipe gets only the end."""
        path = self._save_to
        if path is not None and (is_plain_file(path) or not path.exists()):
            try:
                save_game(self._seated.episode(), path)
            except OSError as error:
                tell(f"Cannot save in {error.filename}: {error.strerror}. Try: save FILE")

    def _save_as(self, name: str) -> None:
        try:
            path = output_file(name) if name else self._last_saved
            if name and path and would_lose(self._seated.episode(), path):
                answer = input(printable(f"{path} holds something else. Replace it? [y/N] "))
                if answer.strip().lower() not in ("y", "yes"):
                    raise InputError("Not saved. Give another name.")
                self._seated.episode().save(path)
            self._save(path or unused_file(Path(), "spite-game"))
        except OSError as error:
            raise InputError(f"cannot save in {error.filename}: {error.strerror}") from None

    def _save(self, path: Path) -> None:
        save_game(self._seated.episode(), path)
        self._last_saved = path
        resuming = "play", "--resume", path, *self._seated.opponent_flags()
        words = ("replay", path) if self._seated.is_over else resuming
        show(f"Saved. To open it: {command_line(*words)}")
