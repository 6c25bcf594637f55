"""One game, for people, scripts and searches."""

from typing import TYPE_CHECKING, Any

import numpy as np

from spite_env.encodings.tensor import OBSERVATION_SIZE
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.engine.generator import RESAMPLE
from spite_env.engine.state import KING, PLAYERS, PLAYING, STALEMATE
from spite_env.errors import InputError
from spite_env.inputs.checks import check_integer
from spite_env.inputs.files import PathLike
from spite_env.inputs.limits import MAX_ACTIONS
from spite_env.play import row_kernels as kernels
from spite_env.play.encoder_kernels import observe_one
from spite_env.play.rows import GameRows
from spite_env.play.seeds import derive_seed, resolve_seed
from spite_env.render.sentences import sentence
from spite_env.render.text import table_lines
from spite_env.switches import Rules, RulesLike
from spite_env.table.actions import check_action, decode_action
from spite_env.table.cards import CARD_NAMES, card_rank
from spite_env.table.moves import Move, source_cards
from spite_env.table.positions import Position, hide_cards, load_position

if TYPE_CHECKING:
    from spite_env.play.episode import Episode


class Game:
    """A game of Spite & Malice. The rules, the seed and the actions reproduce it."""

    def __init__(self, rules: RulesLike = "standard", seed: int | None = None) -> None:
        self._games = GameRows(1, rules=rules, max_actions=MAX_ACTIONS).start([resolve_seed(seed)])
        self._is_view = False

    @classmethod
    def from_position(
        cls, position: Position | PathLike, rules: RulesLike = "standard", seed: int | None = None
    ) -> "Game":
        """A game that starts at a position, or a file of one. The seed decides its reshuffles."""
        games = GameRows(1, rules=rules, max_actions=MAX_ACTIONS)
        games.seed(games.all_rows, [resolve_seed(seed)])
        games.lay_out(0, load_position(position, games.rules))
        return game_from_row(games)

    @property
    def rules(self) -> Rules:
        return self._games.rules

    @property
    def seed(self) -> int:
        return int(self._games.records["seed"][0])

    @property
    def to_move(self) -> int:
        """Once the game is over: the player who emptied their pile, or who had no action."""
        return int(self._games.records["game"]["to_move"][0])

    @property
    def is_over(self) -> bool:
        return bool(self._games.records["game"]["status"][0] != PLAYING)

    @property
    def winner(self) -> int | None:
        seat = kernels.winner_by_rules(self._games.records) if self.is_over else kernels.NOBODY
        return None if seat == kernels.NOBODY else seat

    def action_mask(self) -> np.ndarray:
        mask = np.empty(NUM_ACTIONS, np.bool_)
        with self._games.guard.lock:
            kernels.mask_of_rules(self._games.records, mask.view(np.int8))
        return mask

    def legal_actions(self) -> list[int]:
        """In rising order; empty once the game is over."""
        return self.action_mask().nonzero()[0].tolist()

    def step(self, action: int) -> None:
        """Play an action. An illegal one raises ValueError and changes nothing."""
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
        """The tensor of what that player may know."""
        observation, mask = np.empty(OBSERVATION_SIZE, np.float32), np.empty(NUM_ACTIONS, np.int8)
        with self._games.guard.lock:
            observe_one(self._games.records, _check_player(player), observation, mask)
        return observation

    def position(self) -> Position:
        return self._games.position(0)

    def view(self, player: int) -> Position:
        """The position, with None for each card that the player has not seen."""
        return hide_cards(self.position(), _check_player(player))

    def describe(self, action: int) -> str:
        """What the action would do now, as a sentence; for an illegal one, why it is illegal."""
        action = check_action(action)
        with self._games.guard.lock:
            if not self.action_mask()[action]:
                return self._why_illegal(action)
            return sentence(move_of(self, action))

    def render(self, player: int | None = None) -> str:
        """The table as text: with both hands open, or as one player sees it."""
        position = self.position() if player is None else self.view(player)
        return "\n".join([*table_lines(position, self.rules), "", status_line(self)])

    def copy(self) -> "Game":
        """An exact copy, with the same hidden cards and generator. `resample` guesses them anew."""
        return game_from_row(self._games.extract(0))

    def resample(self, player: int, seed: int | None = None) -> "Game":
        """A new game that looks the same to the player, with all that they cannot see redealt."""
        player, seed = _check_player(player), resolve_seed(seed)
        games = self._games.extract(0)
        kernels.resample_row(games.records, 0, player, np.uint64(seed))
        games.seed(games.all_rows, [derive_seed(seed, RESAMPLE, 1)])
        games.lay_out(0, games.position(0))
        return game_from_row(games)

    def episode(self) -> "Episode":
        """The game so far, in a form that can be saved and replayed."""
        from spite_env.play.episode import episode_of

        return episode_of(self._games, 0)

    def __getstate__(self) -> dict[str, Any]:
        """Every kind of copy stands alone, even that of an environment's view."""
        return vars(self.copy())

    def __repr__(self) -> str:
        return f"<Game rules='{self.rules}' seed={self.seed}: {status_line(self)}>"

    def _repr_html_(self) -> str:
        from spite_env.render.page.document import game_page, in_notebook

        return in_notebook(game_page(self))

    def _why_illegal(self, action: int) -> str:
        over = f"action {action} is illegal: the game is over"
        return over if self.is_over else self._games.why_illegal(0, action)


def game_from_row(games: GameRows, *, is_view: bool = False) -> Game:
    """A `Game` on a lone row. A view follows an environment, and only that may step it."""
    game = object.__new__(Game)
    game._games, game._is_view = games, is_view
    return game


def move_of(game: Game, action: int) -> Move:
    """What a legal action would do. The engine says which suits move."""
    (kind, source, target), position = decode_action(action), game.position()
    seat, spoilt = position["to_move"], game._games.records.copy()
    takes_all = kind == "discard" and game.rules.discard_all
    cards = tuple(
        CARD_NAMES[kernels.take_card(spoilt, source, kind == "malice")]
        for _ in range(len(source_cards(position, source)) if takes_all else 1)
    )
    is_wild = kind == "build" and card_rank(cards[0]) == KING
    counts_as = len(position["builds"][target]) + 1 if is_wild else None
    covers = position["players"][1 - seat]["payoff"][-1] if kind == "malice" else None
    is_bonus = source == KING and game.rules.bonus_kings
    return Move(seat, kind, cards, source, target, counts_as, covers, is_bonus)


def first_twins(game: Game) -> dict[int, int]:
    """For each legal action, the first that differs only in its equal stack or empty pile."""
    return {a: kernels.first_twin_of(game._games.records, a) for a in game.legal_actions()}


def copy_of_row(game: Game) -> GameRows:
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
    return f"{result}: player_{game.to_move} has no action"


def _check_player(player: Any) -> int:
    return check_integer("player", player, 0, PLAYERS - 1)
