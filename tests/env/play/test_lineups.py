"""Several opponents: who plays which seat, and a learner who is passed over."""

import gymnasium as gym
import pytest

from env.support import DISCARD_NINE, ID, assert_same, first_legal, greedy, make, player, table_for
from spite_env import InputError, encode_action

FOUR = "skipbo,players=4,payoff_size=3"


class OnPile:
    """It signs its turns: it builds nothing, and always discards on one pile."""

    def __init__(self, pile):
        self.pile, self.name = pile, f"pile {pile}"

    def act(self, game):
        return next(
            each for each in game.legal_actions() if 72 <= each < 124 and each % 4 == self.pile
        )


def piles_in_use(game, seat):
    """Of each other seat, in the order of play after this one."""
    players = game.position()["players"]
    others = players[seat + 1 :] + players[:seat]
    return [[n for n, pile in enumerate(who["discards"]) if pile] for who in others]


def discards(masks):
    return 72 + masks[..., 72:124].argmax(axis=-1)


class Greedy:
    def act(self, game):
        return greedy(game)


@pytest.mark.parametrize("seats", range(2, 7))
def test_a_list_is_in_the_order_of_play_after_the_learner(seats):
    piles = [3, 1, 0, 2, 1][: seats - 1]
    rules, lineup = f"skipbo,players={seats},payoff_size=9", [OnPile(pile) for pile in piles]
    envs = gym.make_vec(ID, 40, rules=rules, opponent=lineup, record=True)
    envs.reset(seed=0)
    envs.step(discards(envs.action_masks()))
    assert set(envs.get_attr("seat")) == set(range(seats))
    for row, seat in enumerate(envs.get_attr("seat")):
        assert piles_in_use(envs.game(row), seat) == [[pile] for pile in piles]
        names = envs.episode(row).players
        assert names[seat:] + names[:seat] == ("learner", *(each.name for each in lineup))


@pytest.mark.parametrize("opponent", [["greedy"] * 3, ("greedy", Greedy(), "greedy"), Greedy()])
def test_one_opponent_holds_every_other_seat(opponent):
    listed, plain = (
        gym.make_vec(ID, 4, rules=FOUR, opponent=each) for each in (opponent, "greedy")
    )
    assert_same(listed.reset(seed=0), plain.reset(seed=0))
    for _ in range(40):
        actions = plain.action_masks().argmax(axis=1)
        assert_same(listed.step(actions), plain.step(actions))


@pytest.mark.parametrize("count", [0, 1, 2, 4])
def test_a_list_of_another_length_is_refused(count):
    cause, env = f"3 other seats, but the list .* has {count}", make(rules=FOUR)
    with pytest.raises(InputError, match=cause):
        gym.make_vec(ID, 2, rules=FOUR, opponent=["greedy"] * count)
    with pytest.raises(InputError, match=cause):
        env.set_opponent(["random"] * count)
    env.reset(seed=0)
    assert set(env.episode().players) == {"greedy", "learner"}


def test_new_opponents_come_with_the_next_deal():
    envs = gym.make_vec(ID, 6, rules=FOUR, opponent=[OnPile(n) for n in (0, 1, 2)], record=True)
    envs.reset(seed=0)
    envs.set_opponent([OnPile(n) for n in (3, 2, 1)])
    envs.reset(options={"reset_mask": [True, False] * 3})
    for _ in range(2):
        envs.step(discards(envs.action_masks()))
    for row, seat in enumerate(envs.get_attr("seat")):
        piles = (0, 1, 2) if row % 2 else (3, 2, 1)
        assert piles_in_use(envs.game(row), seat) == [[pile] for pile in piles]
        assert envs.episode(row).players[seat - 1] == f"pile {piles[-1]}"


def test_an_opponent_with_memory_has_one_for_each_seat():
    class Counting:
        def initial_state(self):
            return ()

        def act(self, game, seats):
            assert set(seats) <= {game.to_move}
            remembered.append(len(seats))
            return OnPile(0).act(game), (*seats, game.to_move)

    remembered, env = [], make(rules=FOUR, opponent=Counting())
    env.reset(seed=0, options={"position": table_for(FOUR, *[player("7", "9 9")] * 4)})
    for _ in range(3):
        env.step(discards(env.action_masks()))
    assert remembered == [0, 0, 0, 1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize("seats", [2, 3, 6])
@pytest.mark.parametrize("opponent", ["greedy", "random", first_legal, Greedy()])
def test_a_game_can_end_while_the_learner_is_passed_over(seats, opponent):
    rules, others = f"skipbo,players={seats},payoff_size=5", [player("12", "5 6")] * (seats - 1)
    options = {"position": table_for(rules, player("7", "9"), *others, has_stock=False)}
    env = make(rules=rules, opponent=opponent)
    env.reset(seed=0, options=options)
    _, reward, terminated, _, info = env.step(DISCARD_NINE)
    assert (reward, terminated, info["outcome"]) == (-1 / (seats - 1), True, 0)
    assert len(env.episode().actions) == 1 + 2 * (seats - 1) and info["action_mask"].all()


@pytest.mark.parametrize("encoding", ["tensor", "moves"])
@pytest.mark.parametrize("opponent", ["greedy", Greedy(), ["greedy", Greedy()]])
def test_a_learner_who_was_passed_over_moves_again_once_it_can(opponent, encoding):
    # Seat 1 must build its wild once its hand is empty, which lets the learner build the 2.
    rules = "skipbo,players=3"
    players = player("7", "9", ["", "2"]), player("12", "11", ["W"]), player("12", "5 6 8")
    envs = gym.make_vec(ID, 2, rules=rules, opponent=opponent, encoding=encoding, record=True)
    envs.reset(seed=0, options={"position": table_for(rules, *players, has_stock=False)})
    slot = envs.encoding.actions(envs.game(0)).tolist().index(DISCARD_NINE)
    _, rewards, terminated, _, infos = envs.step([slot] * 2)
    game = envs.game(1)
    assert [envs.episode(1).game(step).to_move for step in range(6)] == [0, 1, 2, 1, 2, 0]
    assert game.legal_actions() == [encode_action("build", 15, 0)]
    assert not rewards.any() and not terminated.any()
    assert_same(infos["action_mask"][1].astype(bool), envs.encoding.encode(game)[1])


def test_a_learner_with_any_seat_takes_the_first_that_has_an_action():
    rules = "skipbo,players=3"
    position = table_for(rules, player("7"), player("8"), player("12", "9"), has_stock=False)
    env = make(rules=rules)
    env.reset(seed=0, options={"position": position})
    assert env.seat == env.game.to_move == 2
    with pytest.raises(InputError, match="over before the learner's first move"):
        make(rules=rules, seat=0).reset(seed=0, options={"position": position})
