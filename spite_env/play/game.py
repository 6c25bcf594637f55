"""One game, and the episode that reproduces it. Each gives the other."""

import json
import zlib
from dataclasses import asdict, dataclass, replace
from typing import Any, SupportsIndex

import numpy as np

from spite_env.engine.actions import NUM_ACTIONS
from spite_env.engine.generator import RESAMPLE
from spite_env.engine.state import PLAYING, STALEMATE
from spite_env.errors import InputError, brief, errors_in
from spite_env.inputs.checks import check_integer, is_sequence
from spite_env.inputs.files import ENVIRONMENT, PathLike, read_json, write_json
from spite_env.inputs.limits import MAX_ACTIONS, MAX_SEED
from spite_env.inputs.numerals import as_whole_number
from spite_env.notation.actions import check_action
from spite_env.notation.lines import against, printable, seat_labels, table_lines
from spite_env.notation.positions import (
    SEAT_NAMES,
    Position,
    hide_cards,
    load_position,
    parse_position,
)
from spite_env.notation.sentences import Move, sentence
from spite_env.notation.transcripts import Reply, check_replies
from spite_env.page.document import in_notebook, page
from spite_env.page.frames import frames_of, move_on_page
from spite_env.play import array_kernels as kernels
from spite_env.play.array import GameArray
from spite_env.play.encoder_kernels import observe_one
from spite_env.play.history import keep_moves, next_move, noted_moves, reveals
from spite_env.play.seeds import derive_seed, resolve_seed
from spite_env.switches import Rules, RulesLike

EPISODE_VERSION = 1


class Game:
    """A game of Spite & Malice. The rules, the seed and the actions reproduce it.

    Args:
        rules: A preset, with any switches, such as `"malice,payoff_size=10"`.
        seed: Decides the deal and the reshuffles: from 0 to 2⁶⁴ − 1, or None for a fresh one.

    Raises:
        InputError: For bad rules or a bad seed.

    Examples:
        >>> from spite_env import Game
        >>> game = Game("malice", seed=0)
        >>> while not game.is_over:
        ...     game.step(game.legal_actions()[0])
        >>> game.episode().game().position() == game.position()
        True
    """

    def __init__(self, rules: RulesLike = "standard", seed: int | None = None) -> None:
        self._games = GameArray(1, rules=rules, max_actions=MAX_ACTIONS).start([resolve_seed(seed)])
        self._is_view = False

    @classmethod
    def from_position(
        cls, position: Position | PathLike, rules: RulesLike = "standard", seed: int | None = None
    ) -> "Game":
        """Start a game at a position.

        No cards are drawn, and a position that is already won or drawn gives a finished game. `10h`
        and `10♥` are read as `TH`.

        Args:
            position: What `position()` gives, or the path of such a JSON file, of up to 16 MiB.
            rules: The rules in force.
            seed: Decides the reshuffles.

        Returns:
            The game.

        Raises:
            InputError: If the position could not arise under these rules. That is: another
                number of players, or other cards than those of the packs; a stack with a wrong card
                or all twelve, one that is not in use, or one started by a King without
                `king_as_ace`; more than 5 cards in a hand, or none in the mover's although there
                are cards to draw; a winner who is not `to_move`; a cleared pile with
                `recycle=at_once`; a bonus pile without `bonus_kings`, or with anything but Kings in
                it; and with `bonus_kings`, a King in a hand, in a discard pile or among the seen
                payoff cards.

        Examples:
            >>> from spite_env import Game
            >>> position = Game(seed=0).position()
            >>> Game.from_position(position).position() == position
            True
        """
        games = GameArray(1, rules=rules, max_actions=MAX_ACTIONS)
        games.seed(games.all_rows, [resolve_seed(seed)])
        games.lay_out(0, load_position(position, games.rules))
        return game_from_row(games)

    @property
    def rules(self) -> Rules:
        """The rules in force."""
        return self._games.rules

    @property
    def seed(self) -> int:
        """What decided the deal, and decides the reshuffles."""
        return int(self._games.records["seed"][0])

    @property
    def to_move(self) -> int:
        """The seat to move, counted from 0.

        In a finished game it is the player who emptied their pile or who was stuck, who need not be
        the winner.
        """
        return int(self._games.records["game"]["to_move"][0])

    @property
    def is_over(self) -> bool:
        """Whether a payoff pile is empty, or play has stopped for want of an action."""
        return bool(self._games.records["game"]["status"][0] != PLAYING)

    @property
    def winner(self) -> int | None:
        """Its seat, or None if the game is drawn or goes on."""
        seat = kernels.winner_by_rules(self._games.records) if self.is_over else kernels.NOBODY
        return None if seat == kernels.NOBODY else seat

    def action_mask(self) -> np.ndarray:
        """Mark the legal actions.

        Returns:
            A bool for each of the 142 actions.
        """
        mask = np.empty(NUM_ACTIONS, np.bool_)
        with self._games.guard.lock:
            kernels.mask_of_rules(self._games.records, mask.view(np.int8))
        return mask

    def legal_actions(self) -> list[int]:
        """List the legal actions.

        Returns:
            Their numbers in rising order. There are none once the game is over.
        """
        return self.action_mask().nonzero()[0].tolist()

    def step(self, action: SupportsIndex) -> None:
        """Play an action. After Ctrl-C the move has been made whole, or not at all.

        Args:
            action: One of `legal_actions()`.

        Raises:
            InputError: If the action is illegal, or the game is an environment's. Nothing changes.
        """
        if self._is_view:
            raise InputError("this game belongs to an environment: step that, or game.copy()")
        self._games.guard.change(self._play, check_action(action))

    def _play(self, action: int) -> None:
        """One compiled call makes the move, so an interruption leaves nothing to reset."""
        games = self._games
        kept = games.log.shape[1]
        if games.records["length"][0] == kept:
            games.log = np.hstack([games.log, np.zeros((1, kept + 256), np.uint8)])
        if not kernels.try_action(games.records, games.log, 0, action):
            raise InputError(self._why_illegal(action))

    def observe(self, player: int) -> np.ndarray:
        """Show what a player knows, as the tensor.

        Args:
            player: A seat, from 0.

        Returns:
            601 float32 values, whose parts `OBSERVATION_SECTIONS` names, and then a block for each
            seat beyond the second.

        Raises:
            InputError: If there is no such player.
        """
        observation = np.empty(self._games.tensor_size, np.float32)
        mask = np.empty(NUM_ACTIONS, np.int8)
        with self._games.guard.lock:
            observe_one(self._games.records, self._check_player(player), observation, mask)
        return observation

    def position(self) -> Position:
        """Give the whole position, hidden cards included.

        A position is a moment at which a player must decide, after their draw. Piles run from
        bottom to top, and a card is written like `"TH"`, the ten of hearts. A joker is
        `"XX"`, and numbered cards are `"1"` to `"12"` and `"W"`.

        | key | value |
        |---|---|
        | `to_move` | a seat, from 0 |
        | `stock` | cards; the last is drawn first |
        | `cleared` | cards; optional |
        | `builds` | four lists of cards, even if fewer stacks are in use |
        | `players` | an object for each seat, with the keys below |
        | `players[i].payoff` | cards, of any number |
        | `players[i].payoff_seen` | how many of them, from the top, were face up; optional, 1 |
        | `players[i].hand`, `.bonus` | cards in any order; `bonus` is optional |
        | `players[i].discards` | four lists of cards |
        | `version`, `rules` | optional, in a file: its format's version, 1, and its rules |

        Returns:
            A new dict, which JSON can hold and `from_position` reads.
        """
        return self._games.position(0)

    def view(self, player: int) -> Position:
        """Show what a player knows, as a position.

        Args:
            player: A seat, from 0.

        Returns:
            What `position()` does, with None for each card that the player has not seen.

        Raises:
            InputError: If there is no such player.
        """
        return hide_cards(self.position(), self._check_player(player))

    def describe(self, action: SupportsIndex) -> str:
        """Put an action into words.

        Args:
            action: Any of the 142.

        Returns:
            What it would do now, as a sentence. For an illegal one, why it is illegal.

        Raises:
            InputError: If there is no such action.

        Examples:
            >>> from spite_env import Game
            >>> Game(seed=0).describe(141)
            'action 141 is illegal: these rules have no Malice plays'
        """
        action = check_action(action)
        with self._games.guard.lock:
            if not self.action_mask()[action]:
                return self._why_illegal(action)
            return sentence(move_of(self, action))

    def render(self, player: int | None = None) -> str:
        """Show the table as text.

        Args:
            player: Show only what this player sees. By default every hand is open.

        Returns:
            Lines of up to 80 columns.

        Raises:
            InputError: If there is no such player.
        """
        table = table_lines(position_for(self, player), self.rules, near=player)
        return "\n".join([*table, "", status_line(self)])

    def copy(self) -> "Game":
        """Copy the game.

        Returns:
            An exact copy, hidden cards and future shuffles included. For a fair search, see
            `resample`.
        """
        return game_from_row(self._games.extract(0))

    def resample(self, player: int, seed: int | None = None) -> "Game":
        """Guess the cards that a player cannot see.

        Args:
            player: A seat, from 0.
            seed: Decides the guess. By default it is a fresh one.

        Returns:
            A new game that looks the same to the player, with the hidden cards dealt anew,
            uniformly.

        Raises:
            InputError: For a bad player or seed.

        Examples:
            >>> from spite_env import Game
            >>> game = Game(seed=0)
            >>> game.resample(0, seed=1).view(0) == game.view(0)
            True
        """
        player, seed = self._check_player(player), resolve_seed(seed)
        moves = noted_moves(games := self._games.extract(0))
        kernels.resample_row(games.records, 0, player, np.uint64(seed))
        games.seed(games.all_rows, [derive_seed(seed, RESAMPLE, 1)])
        games.lay_out(0, games.position(0))
        keep_moves(games, moves)
        return game_from_row(games)

    def episode(self) -> "Episode":
        """Give the game so far.

        Returns:
            What can be saved and replayed. Of a game that an agent is handed, it has the true
            actions but not the true deal, and refuses both.

        Raises:
            InputError: If the game was taken from a batch without `record=True`.
        """
        return episode_of(self._games, 0)

    def __getstate__(self) -> dict[str, Any]:
        """Every kind of copy stands alone, even that of an environment's view."""
        return vars(self.copy())

    def __repr__(self) -> str:
        return f"<Game rules='{self.rules}' seed={self.seed}: {status_line(self)}>"

    def _repr_html_(self) -> str:
        status = status_line(self)
        frames = frames_of([self.position()], [], self.rules, self.seed, status, self.is_over)
        return in_notebook(page("Spite & Malice", game=frames), self.render())

    def _check_player(self, player: Any) -> int:
        return check_integer("player", player, 0, self.rules.players - 1)

    def _why_illegal(self, action: int) -> str:
        over = f"action {action} is illegal: the game is over"
        return over if self.is_over else self._games.why_illegal(0, action)


@dataclass(frozen=True, kw_only=True, repr=False)
class Episode:
    """What reproduces a game exactly, on any machine.

    Its file is JSON, of up to 16 MiB:

    | key | meaning |
    |---|---|
    | `version` | of the format: 1 |
    | `environment` | `SpiteMalice-v0`; optional |
    | `players` | a name for each seat; optional, and never loaded as code |
    | `rules` | every switch, or a preset such as `"malice"` |
    | `seed` | decides the deal and the reshuffles |
    | `position` | where the game started, or null if it was dealt; optional |
    | `actions` | the action numbers of all players, in order |
    | `replies` | what language models wrote, as objects with the fields of a `Reply`; optional |
    | `resigned` | the seat of a person who gave up after the last action; optional |
    | `final_crc32` | a checksum of the last position; optional, so delete it if you edit |

    Attributes:
        rules: The rules in force.
        seed: Decides the deal and the reshuffles.
        actions: Those of all players, in order.
        position: Where the game started, or None if it was dealt.
        players: A name for each seat: by default `player_0` and so on.
        replies: What language models wrote, in order.
        resigned: The seat of a person who gave up after the last action, if one did.

    Raises:
        InputError: For a bad value. Whether the actions are legal shows only when they are played.

    Examples:
        >>> from spite_env import Episode, Game
        >>> game = Game(seed=0)
        >>> game.step(game.legal_actions()[0])
        >>> game.episode().save("game.json")
        >>> Episode.load("game.json") == game.episode()
        True
    """

    rules: Rules
    seed: int
    actions: tuple[int, ...] = ()
    position: Position | None = None
    players: tuple[str, ...] = ()
    replies: tuple[Reply, ...] = ()
    resigned: int | None = None

    def __post_init__(self) -> None:
        rules = Rules.parse(self.rules)
        checked = {
            "rules": rules,
            "seed": check_integer("seed", as_whole_number(self.seed), 0, MAX_SEED),
            "actions": _check_actions(self.actions),
            "position": None if self.position is None else parse_position(self.position, rules),
            "players": _check_players(self.players, rules.players),
        }
        if self.resigned is not None:
            seat = as_whole_number(self.resigned)
            checked["resigned"] = check_integer("resigned", seat, 0, rules.players - 1)
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        replies = check_replies(self.replies, len(self.actions), rules.players)
        object.__setattr__(self, "replies", replies)

    @property
    def forfeiter(self) -> int | None:
        """The seat of the language model that forfeited after the last action, if one did."""
        return next((reply.seat for reply in self.replies if reply.forfeits), None)

    def game(self, step: int | None = None) -> Game:
        """Play the game again.

        Args:
            step: How many of the actions to play. By default all.

        Returns:
            A new game, as it stood after those.

        Raises:
            InputError: If there is no such step, or an action is illegal.
        """
        step = len(self.actions) if step is None else step
        step = check_integer("step", step, 0, len(self.actions))
        if self.position is None:
            game = Game(self.rules, self.seed)
        else:
            game = Game.from_position(self.position, self.rules, self.seed)
        for index, action in enumerate(self.actions[:step]):
            try:
                game.step(action)
            except InputError as error:
                raise InputError(f"step {index}: {error}") from None
        return game

    def save(self, path: PathLike) -> None:
        """Write it as JSON.

        Args:
            path: A file, which is replaced whole or not at all. A link, a pipe or a device is
                written through.

        Raises:
            InputError: If an action is illegal.
            OSError: If the file cannot be written.
        """
        write_json(path, episode_content(self))

    @classmethod
    def load(cls, path: PathLike) -> "Episode":
        """Read a file, and check it by playing every action.

        Args:
            path: What `save` wrote.

        Returns:
            The episode.

        Raises:
            InputError: If the file cannot be read. A damaged one is refused with the step and the
                reason.
        """
        from spite_env.notation.schemas import EpisodeFile

        content = read_json(path)
        with errors_in(path):
            stored = EpisodeFile.parse(content)
            episode = cls(
                rules=stored.rules,
                seed=stored.seed,
                actions=stored.actions,
                position=stored.position,
                players=stored.players or (),
                replies=tuple(each.reply() for each in stored.replies),
                resigned=stored.resigned,
            )
            if stored.final_crc32 not in (episode._final_crc32(), None):
                raise InputError(
                    f"step {len(episode.actions)}: the game does not end in the position that was "
                    "saved; if you edited the file on purpose, delete its final_crc32"
                )
            check_writers(episode)
            if episode.resigned is not None and episode.game().is_over:
                raise InputError("the game is played to its end, so nobody can have resigned")
        return episode

    def __repr__(self) -> str:
        players, actions = printable(against(self.players)), len(self.actions)
        return f"<Episode of {players}: rules='{self.rules}' seed={self.seed}, {actions} actions>"

    def _repr_html_(self) -> str:
        frames = episode_frames(self, range(len(self.actions)))
        return in_notebook(page(against(self.players), game=frames), repr(self))

    def _final_crc32(self) -> int:
        """Catches the damage that leaves every action legal, such as a lost last one."""
        return zlib.crc32(json.dumps(self.game().position(), sort_keys=True).encode())


class History(Episode):
    """The episode of a game that an agent is handed: the true actions, without the true deal."""

    def game(self, step: int | None = None) -> Game:
        raise InputError(
            "an agent is not told the deal, and a resampled batch has none, so this episode cannot "
            "be played again or saved. Read its actions, or keep each game.view(player) as it "
            "comes; an agent with sees_hidden_cards = True is handed the true game"
        )


def game_from_row(games: GameArray, *, is_view: bool = False) -> Game:
    """A `Game` on a lone row. A view follows an environment, and only that may step it."""
    game = object.__new__(Game)
    game._games, game._is_view = games, is_view
    return game


def move_of(game: Game, action: int) -> Move:
    """What a legal action would do."""
    return next_move(game._games, action)


def shows_new_card(game: Game, action: int) -> bool:
    """Whether a card may be drawn or turned up after a legal action."""
    return reveals(game._games.records, action)


def passed_over(move: Move, after: Game) -> list[int]:
    """The seats that had no action after the move, in order. Its own may be the first."""
    seats, due = after.rules.players, move.next_seat if move.kind == "discard" else move.seat
    count = 0 if after.is_over else (after.to_move - due) % seats
    return [(due + index) % seats for index in range(count)]


def first_twins(game: Game) -> dict[int, int]:
    """For each legal action, the first that differs only in its equal stack or empty pile."""
    return {a: kernels.first_twin_of(game._games.records, a) for a in game.legal_actions()}


def copy_of_row(game: Game) -> GameArray:
    """The way from a `Game` to the engine, for our own agents."""
    if not isinstance(game, Game):
        raise InputError(f"expected a Game, such as env.unwrapped.game, not {type(game).__name__}")
    return game._games.extract(0)


def require_unfinished(start: Position | None, rules: Rules) -> None:
    """An environment cannot begin with a game that has ended."""
    if start is not None and Game.from_position(start, rules).is_over:
        raise InputError("bad position: the game is already over")


def is_stalemate(game: Game) -> bool:
    return bool(game._games.records["game"]["status"][0] == STALEMATE)


def status_line(game: Game) -> str:
    if not game.is_over:
        return f"player_{game.to_move} to move"
    if not is_stalemate(game):
        return f"player_{game.winner} wins"
    result = "drawn" if game.winner is None else f"player_{game.winner} wins with fewer cards"
    stuck = "nobody has an" if game.rules.stalemate == "pass" else f"player_{game.to_move} has no"
    return f"{result}: {stuck} action"


def ending(episode: Episode) -> str:
    game, count = episode.game(), len(episode.actions)
    actions = f"after {count} action{'s' * (count != 1)}"
    if episode.resigned is not None:
        return f"{seat_labels(episode.players)[episode.resigned]} gives up {actions}."
    if episode.forfeiter is not None:
        return f"{seat_labels(episode.players)[episode.forfeiter]} forfeits {actions}."
    if game.winner is None:
        return f"The game is {'drawn' if game.is_over else 'unfinished'} {actions}."
    fewest, second, *_ = sorted(len(player["payoff"]) for player in game.position()["players"])
    left, wins = second - fewest, "wins a stalemate" if is_stalemate(game) else "wins"
    margin = f"{left} payoff card{'s' * (left != 1)}"
    return f"{seat_labels(episode.players)[game.winner]} {wins} {actions}, by {margin}."


def winner_of(episode: Episode) -> int | None:
    """By a forfeit or a resignation too, where that leaves one player."""
    leaver = episode.forfeiter if episode.resigned is None else episode.resigned
    if leaver is None:
        return episode.game().winner
    return 1 - leaver if episode.rules.players == 2 else None


def beginning_of(episode: Episode, steps: int) -> Episode:
    """As it stood after that many actions, before anything more was written."""
    replies = tuple(reply for reply in episode.replies if reply.step < steps)
    return replace(episode, actions=episode.actions[:steps], replies=replies, resigned=None)


def replies_for(episode: Episode, steps: range, player: int | None) -> list[Reply]:
    """Those at these steps, and at the end if they reach it. Another's would tell of its hand."""
    stop = steps.stop + (steps.stop == len(episode.actions))
    within = (reply for reply in episode.replies if steps.start <= reply.step < stop)
    return [reply for reply in within if player in (None, reply.seat)]


def position_for(game: Game, player: int | None) -> Position:
    """What that player sees, or for None the open table."""
    return game.position() if player is None else game.view(player)


def episode_frames(episode: Episode, steps: range, player: int | None = None) -> dict[str, Any]:
    """The page's data. With a `player`, it holds nothing that this one did not see."""
    game, positions, moves = episode.game(steps.start), [], []
    for action in episode.actions[steps.start : steps.stop]:
        positions.append(position_for(game, player))
        move = move_of(game, action)
        game.step(action)
        moves.append(move_on_page(move) | {"passed": passed_over(move, game)})
    positions.append(position_for(game, player))
    last_words = "The game goes on. " * (steps.stop < len(episode.actions)) + ending(episode)
    seed = game.seed if player is None else None
    return frames_of(positions, moves, episode.rules, seed, last_words, game.is_over) | {
        "players": episode.players,
        "forfeiter": episode.forfeiter if steps.stop == len(episode.actions) else None,
        "player": player,
        "first": steps.start,
        "excerpt": excerpt(episode, steps),
        "replies": list(map(asdict, replies_for(episode, steps, player))),
    }


def excerpt(episode: Episode, numbers: range) -> str | None:
    """Which steps these are, in words, unless they are the whole game."""
    if len(numbers) == len(episode.actions):
        return None
    if len(numbers) > 1:
        return f"steps {numbers[0]} to {numbers[-1]} only"
    return f"step {numbers[0]} only" if numbers else "no steps"


def episode_content(episode: Episode) -> dict[str, Any]:
    """What its file holds."""
    return {
        "version": EPISODE_VERSION,
        "environment": ENVIRONMENT,
        "players": episode.players,
        "rules": episode.rules.to_dict(),
        "seed": episode.seed,
        "position": episode.position,
        "actions": episode.actions,
        **({"replies": list(map(asdict, episode.replies))} if episode.replies else {}),
        **({} if episode.resigned is None else {"resigned": episode.resigned}),
        "final_crc32": episode._final_crc32(),
    }


def episode_of(games: GameArray, row: int, players: tuple[str, ...] = ()) -> Episode:
    with games.guard.lock:
        actions, seed = games.actions(row), int(games.records["seed"][row])
        position, replies = games.starts.get(row), tuple(games.replies.get(row, ()))
    if actions is None:
        raise InputError(
            "this batch does not keep its actions; make it with record=True. That which act_games "
            "is handed never has them"
        )
    return (History if games.records["hides_deal"][row] else Episode)(
        rules=games.rules,
        seed=seed,
        actions=tuple(actions),
        position=position,
        players=players,
        replies=replies,
    )


def _check_actions(actions: Any) -> tuple[int, ...]:
    actions = actions.tolist() if hasattr(actions, "tolist") else actions
    if not is_sequence(actions) or len(actions) > MAX_ACTIONS:
        raise InputError(f"actions must be a list of up to {MAX_ACTIONS:,}, not {brief(actions)}")
    checked: list[int] = []
    try:
        for action in actions:
            checked.append(check_action(as_whole_number(action)))
    except InputError as error:
        raise InputError(f"step {len(checked)}: {error}") from None
    return tuple(checked)


def check_writers(episode: Episode) -> None:
    """A reply under the wrong seat would be shown to the wrong player."""
    game, step = episode.game(0), 0
    for number, reply in enumerate(episode.replies):
        for action in episode.actions[step : (step := reply.step)]:
            game.step(action)
        if game.is_over or game.to_move != reply.seat:
            raise InputError(f"reply {number} is at step {step}, where its seat is not to move")


def _check_players(players: Any, seats: int) -> tuple[str, ...]:
    is_right = is_sequence(players) and len(players) in (0, seats)
    if not is_right or not all(isinstance(name, str) for name in players):
        count = "two" if seats == 2 else seats
        raise InputError(f"players must be {count} names, not {brief(players)}")
    return tuple(players) or SEAT_NAMES[:seats]
