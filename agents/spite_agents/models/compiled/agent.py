"""Plays a `MoveScorer` inside the engine's loop, in any number of threads."""

import math
from typing import NamedTuple

import numpy as np

from spite_agents.models.compiled.scorer import (
    SPAN,
    Block,
    Layout,
    Scorer,
    fits,
    new_block,
    put_position,
    score_moves,
)
from spite_agents.models.numpy_agents import LayersAgent
from spite_env.encodings import shapes_of, write_moves
from spite_env.engine import AGENT, GameState, derive
from spite_env.jit import for_chunks, jit
from spite_env.play import MAX_LINE, GameArray, turn_loop

_LARGEST_SCORE, _DRAWS = 1e36, np.uint64(1 << 48)


class _Player(NamedTuple):
    scorer: Scorer
    block: Block
    slots: np.ndarray
    table: np.ndarray
    moves: np.ndarray
    samples: bool


class ScorerAgent(LayersAgent):
    """When it is handed observations, or samples with its generator, it is any `LayersAgent`."""

    @property
    def is_stateless(self) -> bool:  # type: ignore[override]
        return self._scorer is not None and (self.may_use_games_noise or not self.samples)

    def _arrange_weights(self) -> None:
        super()._arrange_weights()
        # Compiled code could not report an overflow, so it gets only weights that can have none.
        rows = (np.abs(each).reshape(len(each), -1) for each in self.model.weights.values())
        gains = (1 + float(each.sum(1, dtype=float).max()) for each in rows)
        is_safe = fits(self.model) and math.prod(gains) < _LARGEST_SCORE
        self._scorer = Layout(self.model).scorer(self.model.weights) if is_safe else None

    def _play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        if (scorer := self._scorer) is None or not self.is_stateless:
            return super()._play_turns(games, rows)
        shapes = shapes_of(self.encoding.layout)
        (columns,), (slots, width) = shapes["table"], shapes["moves"]

        def play(part: slice) -> None:
            player = _Player(
                scorer,
                new_block(scorer, 1, slots),
                np.empty(slots, np.uint8),
                np.empty(columns, np.float32),
                np.empty(slots * width + SPAN, np.int8),
                self.samples,
            )
            line = np.empty(MAX_LINE, np.int64)
            _choose(games.records, games.log, rows[part], player, line, False)

        return for_chunks(play, len(rows), self.chunk, games.threads)


@turn_loop
@jit.small
def _choose(game: GameState, player: _Player, noise: np.uint64, line: np.ndarray) -> int:
    count = write_moves(game, game.to_move, player.slots, player.table, player.moves)
    put_position(player.scorer, player.block, 0, player.table, player.moves, count)
    score_moves(player.scorer, player.block, 1)
    scores, best = player.block.outputs[player.scorer.policy_head], 0
    for slot in range(count):
        if player.samples:  # The highest score with Gumbel noise is a draw from their softmax.
            draw = (derive(noise, AGENT, slot) % _DRAWS + 0.5) / _DRAWS
            scores[slot] -= math.log(-math.log(draw))
        best = slot if scores[slot] > scores[best] else best
    line[0] = player.slots[best]
    return 1
