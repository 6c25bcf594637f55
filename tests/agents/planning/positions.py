"""Positions for the agents' tests."""

from collections import Counter

from spite_agents import load_agent
from spite_env import Game

DECKS = Counter({rank + suit: 2 for rank in "A23456789TJQK" for suit in "CDHS"})


def table(rules="standard", *, builds=(), own, other):
    """A game with player 0 to move. Cards are words, piles bottom first; the rest is the stock."""

    def four(piles):
        return [pile.split() for pile in [*piles, "", "", "", ""][:4]]

    def player(payoff, hand="", discards=(), bonus=""):
        cards = {"payoff": payoff.split(), "hand": hand.split(), "bonus": bonus.split()}
        return cards | {"discards": four(discards)}

    players, stacks = [player(**own), player(**other)], four(builds)
    piles = stacks + [
        pile for p in players for pile in [p["payoff"], p["hand"], p["bonus"], *p["discards"]]
    ]
    stock = list((DECKS - Counter(card for pile in piles for card in pile)).elements())
    position = {"to_move": 0, "stock": stock, "builds": stacks, "players": players}
    return Game.from_position(position, rules, seed=0)


def after(game, line):
    game = game.copy()
    for action in line:
        game.step(action)
    return game


def play_turn(agent, game):
    seat, actions = game.to_move, []
    while game.to_move == seat and not game.is_over:
        actions.append(agent.act(game))
        game.step(actions[-1])
    return actions


def positions_of_a_game(rules, seed, every=1):
    game, planner, found = Game(rules, seed), load_agent("planner"), []
    while not game.is_over and len(found) < 400:
        found.append(game.copy())
        game.step(planner.act(game))
    return found[::every]
