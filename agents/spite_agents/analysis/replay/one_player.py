"""A replay's records, cut down to what one player could know.

Each list names what stays, so a field that is added later is withheld until it is named here. The
chance, the luck and the play go: they are reckoned from both hands, and jump when the other draws
well. A verdict on the player's own move stays, as its rollouts deal the hidden cards anew.
"""

from collections.abc import Collection
from typing import Any

_OF_THE_REPLAY = (
    *("version", "environment", "release"),
    *("winner", "judge", "agent", "covers", "left_out"),
)
_OF_THE_EPISODE = "version", "environment", "players", "rules", "actions", "resigned"
_OF_THE_TOTALS = "mistakes", "cost"
_OF_A_TURN = "step", "seat"
_OF_A_MOVE = (
    *("step", "seat", "action", "move", "new_cards"),
    *("verdict", "kind", "judge_action", "judge_move", "judge_scores"),
    *("cost", "cost_ci95", "cost_in_cards", "agent_action", "agent_scores"),
)


def records_for(records: dict[str, Any], player: int | None) -> dict[str, Any]:
    """Of `Replay.to_dict()`, only a player's turns and moves, with None for what is withheld."""
    if player is None:
        return records
    episode = _only(records["episode"], _OF_THE_EPISODE)
    if "replies" in episode:  # Another's would tell of its hand.
        episode["replies"] = [r for r in records["episode"]["replies"] if r["seat"] == player]
    return _only(records, _OF_THE_REPLAY) | {
        "player": player,
        "episode": episode,
        "totals": [
            _only(total, _OF_THE_TOTALS) if seat == player else None
            for seat, total in enumerate(records["totals"])
        ],
        "turns": [_only(turn, _OF_A_TURN) for turn in records["turns"] if turn["seat"] == player],
        "moves": [_only(move, _OF_A_MOVE) for move in records["moves"] if move["seat"] == player],
    }


def _only(record: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value if name in names else None for name, value in record.items()}
