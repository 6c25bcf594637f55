"""The features of `relative` and `moves` as the docs define them, from one player's view alone."""

import copy
from itertools import pairwise

from env.engine.plain_rules import ACE, KING, QUEEN, in_order, rank, same_suit
from spite_env import decode_action

RANKS = range(ACE, QUEEN + 1)


def up(card_rank, steps=1):
    return (card_rank - 1 + steps) % 12 + 1


def steps(low, high):
    return (high - low) % 12


def top_rank(pile):
    return rank(pile[-1]) if pile and pile[-1] else 0


def clip(value, limit):
    return max(-limit, min(limit, value))


def covers(card, payoff):
    target = payoff[-1] if payoff else None
    if not card or not target or KING in (rank(card), rank(target)):
        return False
    return same_suit(card, target) and abs(rank(card) - rank(target)) <= 1


def breaks(pile):
    ranks = [rank(card) for card in pile[::-1][:5]]
    return sum(a != KING and b not in (a, up(a)) for a, b in pairwise(ranks))


def from_seat(view, seat):
    """The players in the order of play, with this one first."""
    return view["players"][seat:] + view["players"][:seat]


def for_seat(places, features):
    return {f"seat_{places}_{name}": value for name, value in features.items()}


class Side:
    def __init__(self, who, wanted, rules):
        self.who, self.wanted, self.piles = who, wanted, who["discards"]
        self.cards = [card for card in who["hand"] + who["bonus"] if card]
        self.held, self.tops = list(map(rank, self.cards)), list(map(top_rank, self.piles))
        self.at_hand = set(self.held + self.tops) & set(RANKS)
        self.kings, self.payoff = (self.held + self.tops).count(KING), top_rank(who["payoff"])
        self.gap = self.wait(self.payoff) if self.payoff in RANKS else 0
        self.start = up(self.payoff, -self.gap) if self.payoff in RANKS else None
        self.run = [up(self.start, n) for n in range(self.gap)]
        found = set(self.at_hand)
        for pile in self.piles:
            ranks = [rank(card) for card in pile[::-1]]
            while len(ranks) > 1 and self.digs_up(*ranks[:2]):
                ranks.pop(0)
                found.add(ranks[0])
        self.lacking = set(self.run) - found
        needs_ace = ACE in self.lacking and not rules.king_as_ace
        self.shortfall = max(len(self.lacking) - self.kings, int(needs_ace))

    def wait(self, card_rank):
        return min(steps(each, card_rank) for each in self.wanted)

    def digs_up(self, above, beneath):
        return above in self.run and beneath in self.run[self.run.index(above) + 1 :]

    def reach(self, kings=0):
        reach = set(self.wanted)
        for spent in range(kings + 1):
            reach |= {up(each) for each in reach if spent}
            for _ in RANKS:
                reach |= {up(each) for each in reach & self.at_hand}
        return reach

    def stranded(self, kings=0):
        plain = [each for each in self.held if each != KING]
        return len(plain) - len(set(plain) & self.reach(kings))

    def can_cover(self, other):
        tops = [pile[-1] for pile in (*self.piles, self.who["payoff"]) if pile]
        return any(covers(card, other.who["payoff"]) for card in self.cards + tops)


class Seen:
    def __init__(self, view, seat, rules):
        self.view, self.seat, self.rules = view, seat, rules
        wanted = [len(stack) + 1 for stack in view["builds"][: rules.build_stacks]]
        self.sides = [Side(who, wanted, rules) for who in from_seat(view, seat)]
        own, other = self.own, self.other = self.sides[:2]
        self.can_empty = [own.stranded() == 0, own.stranded(min(own.kings, 2)) == 0]
        needed = {*other.run, other.payoff} - own.at_hand
        is_possible = other.payoff in RANKS and (rules.king_as_ace or ACE not in needed)
        self.can_block = [is_possible and len(needed) <= kings for kings in (0, own.kings)]
        fits = {each for held in set(own.held) - {KING} for each in (held, up(held))}
        self.easy_discard = 0 in own.tops or bool(fits & set(own.tops))

    @property
    def further(self):
        """Each side beyond the opponent's, with how many places after the observer it moves."""
        return list(enumerate(self.sides))[2:]

    def of_side(self, places):
        side, following = self.sides[places], self.sides[(places + 1) % len(self.sides)]
        return {
            "payoff_sizes": len(side.who["payoff"]) / 26,
            "payoff_is_king": side.payoff == KING,
            "payoff_covers": max(side.who["payoff_seen"] - 1, 0) / 4,
            "payoff_runs_on": top_rank(side.who["payoff"][:-1]) == side.payoff + 1,
            "can_cover": self.rules.malice_plays and side.can_cover(following),
            "gaps": side.gap / 11,
            "lacking": len(side.lacking) / 6,
            "shortfalls": [min(side.shortfall, 3) == n for n in range(4)],
            "kings": side.kings / 4,
            "ranks_at_hand": len(side.at_hand) / 9,
            "ranks_in_reach": len(side.reach()) / 12,
            "pile_cards": sum(map(len, side.piles)) / 32,
            "empty_piles": side.tops.count(0) / 4,
            "pile_disorder": sum(map(breaks, side.piles)) / 12,
            "hand_sizes": len(side.who["hand"]) / 5,
        }

    def table(self, is_in_turn):
        own, other, mine, theirs = self.own, self.other, self.of_side(0), self.of_side(1)
        sizes = [len(side.who["payoff"]) for side in self.sides]
        blocks = {name: [mine[name], theirs[name]] for name in mine}
        for places, side in self.further:
            standing = {
                "lead": (sizes[places] - sizes[0]) / 10,
                "is_ahead": sizes[places] == min(sizes),
                "same_stack": own.start is not None and own.start == side.start,
            }
            blocks |= for_seat(places, self.of_side(places) | standing)
        return blocks | {
            "to_move": is_in_turn,
            "lead": (sizes[1] - sizes[0]) / 10,
            "lead_share": (sizes[1] - sizes[0]) / (sizes[1] + sizes[0]),
            "last_card": len(own.who["hand"]) == 1,
            "stranded": own.stranded() / 5,
            "can_empty": self.can_empty,
            "can_block": self.can_block,
            "easy_discard": self.easy_discard,
            "same_stack": own.start is not None and own.start == other.start,
            "stock_size": len(self.view["stock"] + self.view["cleared"]) / 52,
        }

    def cards_at(self, source):
        if source in range(1, KING + 1):
            return [card for card in self.own.cards if rank(card) == source]
        return (self.own.piles[source - 14] if source else self.own.who["payoff"])[-1:]

    def after(self, kind, source, target):
        """The view once the card has moved, and before anything is turned up or drawn."""
        view = copy.deepcopy(self.view)
        who, other, *_ = from_seat(view, self.seat)
        covered, cards = other["payoff"][-1], in_order(self.cards_at(source))
        card = min(cards, key=lambda each: same_suit(each, covered) ^ (kind == "malice"))
        if source in range(1, KING + 1):
            who["bonus" if card in who["bonus"] else "hand"].remove(card)
        else:
            (who["discards"][source - 14] if source else who["payoff"]).pop()
        pile = other["payoff"] if kind == "malice" else view["builds"][target]
        pile.append(card)
        if kind == "build" and len(pile) == QUEEN:
            pile.clear()
        return Seen(view, self.seat, self.rules)

    def row(self, action):
        """Features that are left out are 0."""
        (kind, source, target), own, other = decode_action(action), self.own, self.other
        cards = self.cards_at(source)
        card, is_held = rank(cards[0]), source in range(1, KING + 1)
        after = self if kind == "discard" else self.after(kind, source, target)
        row = {
            kind: 1,
            "king": card == KING,
            "held_too": own.held.count(card) > is_held,
            "shown_too": own.tops.count(card) > (source > KING),
            "other_shortfall": [after.other.shortfall == n for n in range(3)],
            "other_gap": after.other.gap // 3,
        }
        for places, side in self.further:
            later = after.sides[places]
            effects = {
                "other_nearer": later.gap < side.gap,
                "other_shortfall": [later.shortfall == n for n in range(3)],
                "other_change": clip(later.shortfall - side.shortfall, 2),
                "other_gap": later.gap // 3,
            }
            row |= for_seat(places, effects)
        if card != KING:
            payoff, is_on = other.who["payoff"], self.rules.malice_plays
            row |= {
                "in_run": card in own.run,
                "in_other_run": card in (*other.run, other.payoff),
                "in_suit": is_on and any(same_suit(each, payoff[-1]) for each in cards),
                "could_cover": is_on and any(covers(each, payoff) for each in cards),
                "lower_held": up(card, -1) in own.held,
                "higher_at_hand": up(card) in own.at_hand,
                "wait": own.wait(card) // 3,
                "to_payoff": own.payoff in RANKS and steps(card, own.payoff) // 3,
            }
        if kind == "discard" or source > KING:
            pile = own.piles[target if kind == "discard" else source - 14]
            row |= {"pile_size": min(len(pile) // 2, 3), "pile_breaks": min(breaks(pile), 3)}
        if kind == "discard":
            return row | self._discard(card, top_rank(pile))
        if source > KING:
            beneath = top_rank(pile[:-1])
            row["empties_pile"], row["uncovers_same"] = len(pile) == 1, beneath == card
            row["uncovers_playable"] = beneath in (KING, *after.own.reach())
        if kind == "build":
            height = len(self.view["builds"][target])
            row["opens_stack"] = height == 0
            row["spares_card"] = card == KING and height + 1 in own.at_hand
        else:
            row["covers_with"] = [card - other.payoff == n for n in (-1, 0, 1)]
        row["from_hand" if is_held else "from_pile" if source else "from_payoff"] = 1
        return row | self._prospects(after)

    def _discard(self, card, top):
        row, own = (
            {"onto_empty": not top, "onto_same": top == card, "onto_king": top == KING},
            self.own,
        )
        if top in RANKS and card not in (KING, top):
            row |= {
                "onto_next": top == up(card),
                "onto_second": top == up(card, 2),
                "drop": steps(card, top) // 3,
                "buries_run": top in own.run and not own.digs_up(card, top),
                "buries_last": (own.held + own.tops).count(top) == 1,
                "buried_wait": own.wait(top) // 3,
            }
        return row

    def _prospects(self, after):
        own, other, is_on = self.own, self.other, self.rules.malice_plays
        row = {
            "malice_follows": is_on and after.own.can_cover(after.other),
            "invites_malice": is_on and after.sides[-1].can_cover(after.own),
            "other_nearer": after.other.gap < other.gap,
            "other_change": clip(after.other.shortfall - other.shortfall, 2),
            "keeps_block": after.can_block,
            "empties_hand": not after.own.who["hand"],
            "keeps_empty": after.can_empty,
            "stranded_change": clip(after.own.stranded() - own.stranded(), 2),
            "reach_change": clip(len(after.own.reach()) - len(own.reach()), 2),
            "keeps_easy_discard": after.easy_discard,
            "plays_on": bool(after.own.at_hand & set(after.own.wanted)),
        }
        if after.own.payoff in RANKS:
            row |= {
                "nearer": after.own.gap < own.gap,
                "further": after.own.gap > own.gap,
                "ready": after.own.shortfall == 0,
                "shortfall": min(after.own.shortfall, 3),
                "shortfall_change": clip(after.own.shortfall - own.shortfall, 2),
                "lacking_change": clip(len(after.own.lacking) - len(own.lacking), 2),
            }
        return row

    def stack_places(self):
        """For each place, the rank that its stack takes, or None."""
        own, other, places, others = self.own, self.other, [None] * 4, []
        aim = own.payoff if own.payoff in RANKS else ACE
        for index, wanted in enumerate(sorted(set(own.wanted), key=lambda each: steps(each, aim))):
            if wanted == own.start and own.shortfall == 0:
                places[0] = wanted
            elif wanted == other.start and (self.can_block[0] or other.shortfall == 0):
                places[1] = wanted
            elif wanted == other.start and other.shortfall - (wanted in other.lacking) <= 1:
                places[2] = wanted
            elif index == 0:
                places[3] = wanted
            else:
                others.append(wanted)
        return (places + others + [None] * 3)[:7]

    def card_places(self):
        own = self.own

        def dearness(card):
            need = 3 if card == KING else 0 if own.held.count(card) > 1 else 1 + (card in own.run)
            return need, -own.wait(card), card

        hand = sorted(set(map(rank, own.who["hand"])), key=dearness)
        return hand + [None] * (5 - len(hand))

    def pile_places(self, card):
        """For each place, the pile that has it, or None."""
        tops = self.own.tops
        fitting = card, None if card == KING else up(card), 0
        fits = [tops.index(top) if top in tops else None for top in fitting]
        misfits = [pile for pile in range(4) if tops[pile] and pile not in fits]
        return (fits + sorted(misfits, key=lambda pile: drop(card, tops[pile])) + [None] * 4)[:7]

    def places(self, can_discard):
        own, other, stacks, cards = self.own, self.other, self.stack_places(), self.card_places()
        aim = own.payoff if own.payoff in RANKS else ACE

        def first_drop(card):
            pile = self.pile_places(card)[3]
            return can_discard and pile is not None and drop(card, own.tops[pile]) / 12

        def gap_of(side):
            return lambda each: side.payoff in RANKS and steps(each, side.payoff) / 11

        of_stacks = {
            "stack": lambda _: 1,
            "stack_gap": lambda each: steps(each, aim) / 11,
            "stack_other_gap": gap_of(other),
            "stack_takes_held": lambda each: each in own.held,
            "stack_takes_top": lambda each: each in own.tops,
        }
        for places, side in self.further:
            of_stacks |= for_seat(places, {"stack_gap": gap_of(side)})
        of_cards = {
            "card": lambda _: 1,
            "card_is_king": lambda each: each == KING,
            "card_held_too": lambda each: own.held.count(each) > 1,
            "card_shown_too": lambda each: each in own.tops,
            "card_in_run": lambda each: each in own.run,
            "card_wait": lambda each: each != KING and own.wait(each) / 11,
            "card_drop": first_drop,
        }
        return {
            name: [feature(each) if each else 0 for each in things]
            for features, things in ((of_stacks, stacks), (of_cards, cards))
            for name, feature in features.items()
        }


def drop(card, top):
    return 12 if card != top and KING in (card, top) else steps(card, top)
