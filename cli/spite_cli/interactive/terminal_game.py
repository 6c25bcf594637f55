"""A person at the terminal, playing one game."""

import contextlib
import dataclasses
import functools
import itertools
import re
import shutil
import sys
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spite_agents import load_agent
from spite_agents.analysis.opinions import Explainer
from spite_agents.built_in import BuiltIn, is_built_in
from spite_agents.evaluation.match import play_turn, seed_for_game
from spite_cli.interactive.help import help_text
from spite_cli.terminal.messages import tell
from spite_cli.terminal.saving import (
    output_file,
    save_with_backup,
    saving_failures,
    unused_file,
    would_lose,
)
from spite_cli.terminal.screen import agent_flags, command_line, show, thinking
from spite_env import Episode, Game, InputError, Reply
from spite_env.inputs import is_plain_file
from spite_env.play import Agent, move_of, names_by_seat, parse_move, passed_over
from spite_env.render import (
    narration,
    notation,
    order,
    pass_sentence,
    printable,
    seat_labels,
    sentence,
)

PERSON, HINTS_FROM = "you", "champion"
YOU_PASS, PASSED = "You have no action, and are passed over", "(passed over)"


class TerminalGame:
    def __init__(
        self,
        game: Game,
        opponents: Sequence[Agent],
        seat: int,
        save_to: Path | None,
        replies: Sequence[Reply] = (),
    ) -> None:
        """The opponents are in their order of play after the person. `replies` came before."""
        self._replies = list(replies)
        self._game, self._opponents, self._seat = game, opponents, seat
        self._names = names_by_seat(PERSON, [each.name for each in opponents], seat)
        # Of several opponents, some may share a name.
        self._called = (
            seat_labels(self._names) if len(opponents) > 1 else list(map(printable, self._names))
        )
        self._show = functools.partial(show, numbered=game.rules.numbered)
        self._save_to = self._last_saved = save_to
        self._listed: list[int] = []  # While a list is on the screen, a number picks from it.
        self._news: list[tuple[int, str]] = []  # Seats and their moves, since the person's.
        self._memories: dict[int, dict[int, Any]] = defaultdict(dict)  # By seat.
        for index, opponent in enumerate(opponents):
            seed_for_game(opponent, game.seed, index)

    def play(self) -> None:
        if sys.stdin.isatty():
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401 (it gives `input` editing and a history)
        show(narration.heading(self._episode()), "Type help to see how moves are written.")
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
        while not self._is_over():
            self._save_as_it_goes()
            if game.to_move == self._seat:
                self._show_table()
                self._play([self._ask_for_action()])
            else:
                opponent = self._opponents[(game.to_move - self._seat) % game.rules.players - 1]
                with thinking():
                    memory = self._memories[game.to_move]
                    actions = play_turn(game, opponent, self._names, memory, self._replies)
                self._play(actions)
        self._show_table()
        if (forfeiter := self._episode().forfeiter) is not None:
            show("", f"{self._called[forfeiter]} forfeits, as it gave no legal move.")
        elif game.winner is None:
            show("", "The game is drawn.")
        else:
            show(
                "",
                "You win!" if game.winner == self._seat else f"{self._called[game.winner]} wins.",
            )

    def _is_over(self) -> bool:
        return self._game.is_over or any(reply.forfeits for reply in self._replies)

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
        table = narration.table(self._game, self._names, self._seat, has_status=False)
        lines = ["", *table, ""]
        columns, rows = shutil.get_terminal_size()
        if self._news and sys.stdout.isatty() and len(self._news) + len(lines) >= rows:
            # The sentences scroll out of sight, so the others' turns are told again, in short.
            lines = ["", *filter(None, lines), *textwrap.wrap(self._recap(), columns - 1)]
        self._show(*lines)

    def _recap(self) -> str:
        parts = []
        for seat, news in itertools.groupby(self._news, lambda each: each[0]):
            who = self._called[seat] if len(self._opponents) == 1 else f"player_{seat}"
            told = " ".join(text for _, text in news)
            parts.append(f"{who} {told}" if told.startswith(PASSED) else f"{who} played {told}")
        return "; ".join(parts)

    def _list_moves(self) -> None:
        self._listed = self._game.legal_actions()
        for number, action in enumerate(self._listed, start=1):
            self._show(f"{number:3}  {order(move_of(self._game, action))}")

    @functools.cached_property
    def _adviser(self) -> Explainer:
        return Explainer(load_agent(BuiltIn(HINTS_FROM), self._game.rules, seed=0))

    def _hint(self) -> None:
        game = self._game
        with thinking():
            best = self._adviser.opinion(game, len(game.episode().actions)).choice
        self._show(f"{HINTS_FROM} would {order(move_of(game, best))}")

    def _save_as_it_goes(self) -> None:
        """So that a closed terminal or a kill loses nothing. A pipe gets only the end."""
        path = self._save_to
        if path is not None and (is_plain_file(path) or not path.exists()):
            try:
                self._keep(path)
            except OSError as error:
                tell(f"Cannot save in {error.filename}: {error.strerror}. Try: save FILE")

    def _keep(self, path: Path) -> None:
        if backup := save_with_backup(self._episode(), path):
            tell(f"What {path} held before is now in {backup}")

    def _save_as(self, name: str) -> None:
        try:
            path = output_file(name) if name else self._last_saved
            if name and path and would_lose(self._episode(), path):
                answer = input(printable(f"{path} holds something else. Replace it? [y/N] "))
                if answer.strip().lower() not in ("y", "yes"):
                    raise InputError("Not saved. Give another name.")
                self._episode().save(path)
            self._save(path or unused_file(Path(), "spite-game"))
        except OSError as error:
            raise InputError(f"cannot save in {error.filename}: {error.strerror}") from None

    def _save(self, path: Path) -> None:
        self._keep(path)
        self._last_saved = path
        words = ["replay", path] if self._is_over() else ["play", "--resume", path]
        names = [each.name for each in self._opponents]
        if not self._is_over() and not all(map(is_built_in, names)):
            words += agent_flags(*names[:1] if len(set(names)) == 1 else names, flag="--opponent")
        show(f"Saved. To open it: {command_line(*words)}")

    def _episode(self) -> Episode:
        episode = self._game.episode()  # Ctrl-C may have come between a reply and its moves.
        replies = (reply for reply in self._replies if reply.step <= len(episode.actions))
        return dataclasses.replace(episode, players=self._names, replies=tuple(replies))
