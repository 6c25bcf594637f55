"""What the page offers for a new game, and the rules in words."""

from dataclasses import asdict
from typing import Any

from spite_cli.browser.lobby import Lobby
from spite_cli.browser.saved_games import games_folder
from spite_env import Rules, text
from spite_env.play import MAX_PLAYERS, PRESETS

SEATS = range(2, MAX_PLAYERS + 1)


def offers(lobby: Lobby) -> dict[str, Any]:
    return {
        "presets": {name: {count: _table(name, count) for count in SEATS} for name in PRESETS},
        "opponents": list(lobby.opponents),
        "saved": lobby.saved.listing(),
        "folder": str(games_folder()),
    }


def rules_in_words(rules: dict[str, Any]) -> dict[str, Any]:
    return {"name": str(Rules.parse(rules)), "sections": text.for_people(rules)}


def _table(preset: str, players: int) -> dict[str, Any]:
    """With a stock that lasts. Where a player without a move draws the game, it must be larger."""
    sizes = {5: 20, 6: 20} if preset == "skipbo" else {4: 15, 5: 10, 6: 10}
    more = {"decks": 3} if players > 2 else {}
    more |= {"payoff_size": sizes[players]} if players in sizes else {}
    return asdict(Rules.parse({"base": preset, "players": players, **more}))
