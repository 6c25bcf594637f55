"""A person at the terminal, playing one game."""

import contextlib
import dataclasses
import functools
import re
import shutil
import sys
import textwrap
from pathlib import Path
from typing import Any

from spite_agents import load_agent
from spite_agents.analysis.opinions import Explainer
from spite_agents.built_in import BuiltIn, is_built_in
from spite_agents.evaluation.match import play_turn, seed_for_game
from spite_cli.terminal.messages import tell
from spite_cli.terminal.saving import (
    output_file,
    save_with_backup,
    saving_failures,
    unused_file,
    would_lose,
)
from spite_cli.terminal.screen import agent_flags, command_line, show, thinking
from spite_env import Episode, Game, InputError
from spite_env.inputs import is_plain_file
from spite_env.play import Agent, move_of, parse_move
from spite_env.render import narration, notation, order, printable, sentence

PERSON, HINTS_FROM = "you", "champion"
HELP = """\
The first to empty their payoff pile wins. Stacks run from Ace to Queen, and
Kings are wild. A discard ends your turn. Piles read from bottom to top.

  7               build a 7, from the payoff pile, the hand or a discard pile
  king on 2       build on stack 2                        short: k 2
  payoff          build your payoff card                  short: p
  pile 1 on 3     build from discard pile 1 on stack 3    short: d1 3
  discard 9 on 0  discard a 9 on pile 0                   short: 9 d0
  malice 7        put a 7 on the opponent's payoff pile   short: m 7

  moves           list the legal moves, to pick one by its number
  hint            ask what the champion would do
  table           show the table again
  save [FILE]     save the game
  quit            leave

In short, p: is the payoff pile, d1 a discard pile, s2 a stack and opp Malice."""


class TerminalGame:
    def __init__(self, game: Game, opponent: Agent, seat: int, save_to: Path | None) -> None:
        self._game, self._opponent, self._seat = game, opponent, seat
        self._names = (PERSON, opponent.name) if seat == 0 else (opponent.name, PERSON)
        self._save_to = self._last_saved = save_to
        self._listed: list[int] = []  # While a list is on the screen, a number picks from it.
        self._reply: list[str] = []  # The opponent's turn in short, until the person moves.
        self._memory: dict[int, Any] = {}
        seed_for_game(opponent, game.seed)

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
        while not game.is_over:
            self._save_as_it_goes()
            if game.to_move == self._seat:
                self._show_table()
                self._play([self._ask_for_action()])
            else:
                with thinking():
                    actions = play_turn(game, self._opponent, self._names, self._memory)
                self._play(actions)
        self._show_table()
        results = {None: "The game is drawn.", self._seat: "You win!"}
        show("", results.get(game.winner, f"{printable(self._opponent.name)} wins."))

    def _play(self, actions: list[int]) -> None:
        show("")
        self._reply = []
        for action in actions:
            move = move_of(self._game, action)
            self._game.step(action)
            if move.seat == self._seat:
                show(f"You {order(move)}")
            else:
                show(sentence(move, printable(self._opponent.name), "your"))
                self._reply.append(notation(move))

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
                show(HELP)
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
        if self._reply and sys.stdout.isatty() and len(self._reply) + len(lines) >= rows:
            # The sentences scroll out of sight, so the opponent's turn is told again, in short.
            recap = f"{printable(self._opponent.name)} played {' '.join(self._reply)}"
            lines = ["", *filter(None, lines), *textwrap.wrap(recap, columns - 1)]
        show(*lines)

    def _list_moves(self) -> None:
        self._listed = self._game.legal_actions()
        for number, action in enumerate(self._listed, start=1):
            show(f"{number:3}  {order(move_of(self._game, action))}")

    @functools.cached_property
    def _adviser(self) -> Explainer:
        return Explainer(load_agent(BuiltIn(HINTS_FROM), self._game.rules, seed=0))

    def _hint(self) -> None:
        game = self._game
        with thinking():
            best = self._adviser.opinion(game, len(game.episode().actions)).choice
        show(f"{HINTS_FROM} would {order(move_of(game, best))}")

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
        words = ["replay", path] if self._game.is_over else ["play", "--resume", path]
        if not self._game.is_over and not is_built_in(self._opponent.name):
            words += agent_flags(self._opponent.name, "--opponent")
        show(f"Saved. To open it: {command_line(*words)}")

    def _episode(self) -> Episode:
        return dataclasses.replace(self._game.episode(), players=self._names)
