"""The rules and the greedy bot in plain Python, sharing no code with the engine.

Everything works on a position, as the JSON format has it, and is written for clarity alone.
"""

import copy
from dataclasses import dataclass
from functools import cache

RANKS = "A23456789TJQK"
SUITS = "CDHS"
JOKER = "XX"
NUMBERS = [*map(str, range(1, 13)), "W"]
ACE, QUEEN, KING = 1, 12, 13
HAND_SIZE = 5

PAYOFF = 0
DISCARD_SOURCES = range(14, 18)
SOURCES = range(18)


def build_action(source, stack):
    return 4 * source + stack


def discard_action(card_rank, pile):
    return 72 + 4 * (card_rank - 1) + pile


def malice_action(source):
    return 124 + source


@cache
def rank(card):
    if card in NUMBERS:
        return NUMBERS.index(card) + 1
    return KING if card == JOKER else RANKS.index(card[0]) + 1


def suit(card):
    return None if card == JOKER or card in NUMBERS else card[1]


def same_suit(card, other):
    return suit(card) is not None and suit(card) == suit(other)


def rubbed_off(card):
    return NUMBERS[rank(card) - 1]


def in_order(cards):
    return sorted(cards, key=lambda card: (rank(card), card == JOKER, suit(card)))


def packs(switches):
    pack = [letter + each for letter in RANKS for each in SUITS] + [JOKER] * switches.jokers
    return sorted(
        map(rubbed_off, pack * switches.decks) if switches.numbered else pack * switches.decks
    )


def largest_payoff_size(switches):
    return min(len(packs(switches)) // switches.players - HAND_SIZE, 30)


def every_card(position):
    piles = [position["stock"], position["cleared"], *position["builds"]]
    for player in position["players"]:
        piles += [player["payoff"], player["hand"], player["bonus"], *player["discards"]]
    return sorted(card for pile in piles for card in pile)


@dataclass
class Switches:
    payoff_size: int = 20
    build_stacks: int = 4
    first_player: str = "high_card"
    king_as_ace: bool = True
    bonus_kings: bool = False
    forced_aces: bool = False
    discard_all: bool = False
    malice_plays: bool = False
    recycle: str = "at_once"
    stalemate: str = "draw"
    players: int = 2
    decks: int = 2
    jokers: int = 0
    numbered: bool = False


PRESETS = {
    "standard": Switches(),
    "malice": Switches(20, 4, "random", False, True, True, True, True, "when_empty"),
    "skipbo": Switches(
        payoff_size=30,
        first_player="random",
        recycle="when_empty",
        stalemate="pass",
        decks=3,
        jokers=2,
        numbered=True,
    ),
}
TWO_DECKS = packs(PRESETS["standard"])


class PlainGame:
    def __init__(self, position, switches):
        self.position = copy.deepcopy(position)
        self.rules = switches
        for player in self.position["players"]:
            player.setdefault("payoff_seen", 1)

    @property
    def me(self):
        return self.position["players"][self.position["to_move"]]

    @property
    def next_seat(self):
        return (self.position["to_move"] + 1) % self.rules.players

    @property
    def opponent(self):
        return self.position["players"][self.next_seat]

    @property
    def stacks(self):
        return self.position["builds"][: self.rules.build_stacks]

    @property
    def winner(self):
        sizes = [len(player["payoff"]) for player in self.position["players"]]
        is_decided = self.rules.stalemate == "fewer_cards" and sizes.count(min(sizes)) == 1
        if not self.me["payoff"] or (is_decided and not self.legal_actions()):
            return sizes.index(min(sizes))
        return None

    @property
    def rewards(self):
        """Of a game that is over."""
        winner, seats = self.winner, self.rules.players
        if winner is None:
            return [0] * seats
        return [1 if seat == winner else -1 / (seats - 1) for seat in range(seats)]

    # What may be played

    def pile_of(self, source):
        if source == PAYOFF:
            return self.me["payoff"]
        if source in DISCARD_SOURCES:
            return self.me["discards"][DISCARD_SOURCES.index(source)]
        return self.me["bonus" if source == KING and self.rules.bonus_kings else "hand"]

    def cards_at(self, source):
        """The cards that a source offers, in the order in which they are used."""
        pile = self.pile_of(source)
        if source == PAYOFF or source in DISCARD_SOURCES:
            return pile[-1:]
        cards = in_order(card for card in pile if rank(card) == source)
        return sorted(cards, key=lambda card: same_suit(card, self.opponent["payoff"][-1]))

    def fits(self, card, stack):
        if rank(card) == KING:
            return bool(stack) or self.rules.king_as_ace
        return rank(card) == len(stack) + 1

    def is_malice(self, card):
        top = self.opponent["payoff"][-1]
        return (
            self.rules.malice_plays
            and KING not in (rank(card), rank(top))
            and same_suit(card, top)
            and abs(rank(card) - rank(top)) <= 1
        )

    def builds(self):
        """Every (source, stack, card) that fits, forced Aces aside."""
        return [
            (source, number, card)
            for source in SOURCES
            for card in self.cards_at(source)[:1]
            for number, stack in enumerate(self.stacks)
            if self.fits(card, stack)
        ]

    def legal_actions(self):
        if not self.me["payoff"]:
            return []
        builds = self.builds()
        aces = [build_action(source, stack) for source, stack, card in builds if rank(card) == ACE]
        if self.rules.forced_aces and aces:
            return aces
        actions = {build_action(source, stack) for source, stack, _ in builds}
        actions |= {discard_action(rank(c), pile) for c in self.me["hand"] for pile in range(4)}
        actions |= {malice_action(s) for s in SOURCES if any(map(self.is_malice, self.cards_at(s)))}
        return sorted(actions)

    # Playing

    def step(self, action, shuffle):
        """Play a legal action. `shuffle(cards)` returns them in a new order."""
        if action < discard_action(ACE, 0):
            source, stack = divmod(action, 4)
            self.position["builds"][stack].append(self.take(source, self.cards_at(source)[0]))
            self.after_play(shuffle)
        elif action < malice_action(PAYOFF):
            below, pile = divmod(action - discard_action(ACE, 0), 4)
            cards = self.cards_at(below + 1)
            for card in cards if self.rules.discard_all else cards[:1]:
                self.me["discards"][pile].append(self.take(below + 1, card))
            self.next_turn(shuffle)
        else:
            source = action - malice_action(PAYOFF)
            card = next(filter(self.is_malice, self.cards_at(source)))
            self.opponent["payoff"].append(self.take(source, card))
            self.opponent["payoff_seen"] += 1
            self.after_play(shuffle)
        if self.rules.stalemate == "pass" and self.me["payoff"]:
            self.pass_over(shuffle)

    def next_turn(self, shuffle):
        self.position["to_move"] = self.next_seat
        self.draw(shuffle)

    def pass_over(self, shuffle):
        """If nobody has an action, the turn comes back to the first who had none."""
        for _ in range(self.rules.players):
            if self.legal_actions():
                return
            self.next_turn(shuffle)

    def take(self, source, card):
        if source == PAYOFF:
            return self.take_payoff_top()
        if source in DISCARD_SOURCES:
            return self.pile_of(source).pop()
        self.pile_of(source).remove(card)
        return card

    def take_payoff_top(self):
        card = self.me["payoff"].pop()
        self.me["payoff_seen"] = max(self.me["payoff_seen"] - 1, 1) if self.me["payoff"] else 0
        return card

    def after_play(self, shuffle):
        for stack in self.stacks:
            if len(stack) == QUEEN:
                if self.rules.recycle == "at_once":
                    self.position["stock"] = shuffle(self.position["stock"] + stack)
                else:
                    self.position["cleared"] += stack
                stack.clear()
        while self.rules.bonus_kings and self.me["payoff"] and rank(self.me["payoff"][-1]) == KING:
            self.me["bonus"] = in_order([*self.me["bonus"], self.take_payoff_top()])
        if self.me["payoff"] and not self.me["hand"]:
            self.draw(shuffle)

    def draw(self, shuffle):
        table = self.position
        while len(self.me["hand"]) < HAND_SIZE and (table["stock"] or table["cleared"]):
            if not table["stock"]:
                table["stock"], table["cleared"] = shuffle(table["cleared"]), []
            card = table["stock"].pop()
            place = "bonus" if self.rules.bonus_kings and rank(card) == KING else "hand"
            self.me[place] = in_order([*self.me[place], card])

    # The greedy bot

    def greedy(self):
        legal = self.legal_actions()
        lines = (
            self.payoff_builds(),
            [malice_action(source) for source in SOURCES],
            [build_action(s, stack) for s, stack, card in self.builds() if rank(card) != KING],
            self.king_builds(),
            self.best_discard(),
            legal,
        )
        return next(action for line in lines for action in line if action in legal)

    def tallest_first(self):
        return sorted(range(len(self.stacks)), key=lambda number: -len(self.stacks[number]))

    def payoff_builds(self):
        return [build_action(PAYOFF, number) for number in self.tallest_first()]

    def king_builds(self):
        needed = rank(self.me["payoff"][-1]) - 1
        tops = [pile[-1] for pile in self.me["discards"] if pile]
        kings = sum(rank(card) == KING for card in self.me["hand"] + self.me["bonus"] + tops)
        for number in self.tallest_first():
            stack = self.stacks[number]
            if self.fits("KS", stack) and len(stack) < needed:
                if kings < needed - len(stack):
                    return []
                return [
                    build_action(source, number)
                    for source, onto, card in self.builds()
                    if onto == number and rank(card) == KING
                ]
        return []

    def best_discard(self):
        if not self.me["hand"]:
            return []
        chosen = max((r for r in map(rank, self.me["hand"]) if r != KING), default=KING)
        tops = [rank(pile[-1]) if pile else None for pile in self.me["discards"]]
        above = sorted(top for top in tops if top is not None and top > chosen)
        wanted = [top for top in (chosen, chosen + 1, None, *above) if top in tops]
        return [discard_action(chosen, tops.index(wanted[0]) if wanted else 0)]
