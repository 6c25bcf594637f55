"""A user's bot cannot cheat, or lose its plan, or pass for one of ours, by accident."""

import itertools
import shutil
from pathlib import Path

import pytest

from paths import FIXTURES
from spite_agents import Evaluation, Explanation, annotate, evaluate, load_agent, review, tournament
from spite_env import InputError

SHORT = {"rules": "payoff_size=4", "games": 6}


class Diarist:
    def __init__(self):
        self.met, self.explained = [], []

    def act(self, game):
        self.met.append((game.seed, len(game.episode().actions)))
        return game.legal_actions()[0]

    def explain(self, game):
        self.explained.append(game)
        return Explanation(scores={game.legal_actions()[0]: 1.0})


class Peeker(Diarist):
    sees_hidden_cards = True


def games_in(met):
    return [[step for _, step in group] for _, group in itertools.groupby(met, lambda m: m[0])]


@pytest.mark.parametrize("side", [0, 1])
def test_it_meets_each_game_whole_and_cannot_tell_a_deal_that_it_has_seen(side):
    agent = Diarist()
    evaluate(*[agent, "greedy"][:: 1 - 2 * side], **SHORT)
    assert len(games_in(agent.met)) == len({seed for seed, _ in agent.met}) == 6


def test_a_function_is_asked_in_the_same_order_and_plays_as_a_batch_does():
    seen = []

    def lowest(observation, mask):
        seen.append(mask.argmax())
        return seen[-1]

    class Batched:
        name = "lowest"

        def act_batch(self, observations, masks):
            return masks.argmax(1)

    result, own = evaluate(lowest, **SHORT), []
    for number, seat in enumerate(result.records["seat"]):
        episode = result.episode(number)
        own += [a for step, a in enumerate(episode.actions) if episode.game(step).to_move == seat]
    assert seen == own and result == evaluate(Batched(), **SHORT)


@pytest.mark.filterwarnings("ignore:.*was trained on the rules")
def test_a_review_leads_it_through_each_copy_from_the_start_and_finds_what_forks_do():
    class Batched:
        def act_batch(self, observations, masks):
            return masks.argmax(1)

    class Strict:
        last = None

        def act(self, game):
            actions = game.episode().actions
            if self.last is not None and len(actions) > 12:  # Else a game is beginning.
                assert actions[: len(self.last)] == self.last
            self.last = actions
            return game.legal_actions()[0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("spite_agents.analysis.review.review.clearest", lambda *_: ())
        alone, forked = (review(agent, **SHORT) for agent in (Strict(), Batched()))
    assert alone.kinds == forked.kinds and any(kind.cards for kind in alone.kinds)


@pytest.mark.parametrize(("kind", "is_true"), [(Diarist, False), (Peeker, True)])
def test_explain_gets_the_game_that_act_does(kind, is_true):
    agent, episode = kind(), evaluate("greedy", games=2, max_actions=8).episode(0)
    annotate(episode, agent)
    truths = [episode.game(len(game.episode().actions)).position() for game in agent.explained]
    assert {g.position() == true for g, true in zip(agent.explained, truths, strict=True)} == {
        is_true
    }


def test_every_report_says_who_sees_hidden_cards():
    name = "Peeker (sees hidden cards)"
    result, standings = evaluate(Peeker(), **SHORT), tournament({"mine": Peeker()}, **SHORT)
    result.save("saved.json")
    for text in repr(result), result._repr_html_(), repr(result.episode(0)):
        assert name in text
    assert Evaluation.load("saved.json").agent == result.to_dict()["agent"] == name
    for text in standings.to_csv(), standings.to_markdown(), repr(standings):
        assert "mine (sees hidden cards)" in text
    assert standings.cross_table["mine"]["greedy"] == standings.matches[0].win_rate


def test_a_users_agent_never_goes_by_the_name_of_ours():
    def planner(observation, mask):
        return mask.argmax()

    result = evaluate(planner, **SHORT)
    assert result.agent == "planner (not built in)"
    with pytest.raises(InputError, match="no built-in one"):
        review(result)
    standings = tournament({"champion": planner, "planner": "planner"}, **SHORT)
    assert {r.agent for r in standings.ratings} == {"champion (not built in)", "planner", "greedy"}


def test_a_saved_name_without_a_version_was_a_users():
    saved = (FIXTURES / "saved-evaluation-v1.json").read_text()
    Path("old.json").write_text(saved.replace('"agent": "greedy"', '"agent": "planner"', 1))
    assert Evaluation.load("old.json").agent == "planner (not built in)"


@pytest.mark.parametrize(
    ("name", "ours"), [("champion", "champion-v3"), ("greedy", "built-in:greedy")]
)
def test_a_model_that_is_named_like_ours_must_be_told_from_it(name, ours):
    shutil.copytree(FIXTURES / "relative-model-v1", name)
    with pytest.raises(InputError, match=rf"write \./{name} for yours, or {ours} for"):
        load_agent(name)
    assert load_agent(ours).name == ours.removeprefix("built-in:")
    result = evaluate(Path(name), games=2)  # The default opponent is no folder.
    assert (Path(result.agent), result.opponent) == (Path(name), "greedy") and result.agent != name


PLAN = []


def first_legal(observation, mask):
    return mask.argmax()


def planning(observation, mask):
    PLAN.append(mask.argmax())
    return PLAN.pop()


class Plain:
    def __init__(self):
        self.index = 0

    def act(self, game):
        return game.legal_actions()[self.index]


class Forgetful(Plain):
    def act(self, game):
        self.index = 0
        return super().act(game)


def counting():
    count = 0

    def act(observation, mask):
        nonlocal count
        count += 1
        return mask.argmax()

    return act


@pytest.mark.parametrize(
    ("opponent", "most"),
    [(first_legal, 6), (Plain(), 6), (planning, 1), (Forgetful(), 1), (counting(), 1)],
)
def test_a_network_keeps_its_batches_against_a_bot_that_can_remember_nothing(opponent, most):
    sizes = []

    class Batched:
        def act_batch(self, observations, masks):
            sizes.append(len(masks))
            return masks.argmax(1)

    evaluate(Batched(), opponent, **SHORT)
    assert max(sizes) == most


def test_notes_follow_a_number_and_a_label_does_not_disown_a_built_in_agent():
    standings = tournament([Peeker(), Peeker()], **SHORT)
    assert "Peeker#2 (sees hidden cards)" in [each.agent for each in standings.ratings]
    tournament({"planner": "planner"}, **SHORT).matches[0].save("saved.json")
    assert Evaluation.load("saved.json").agent == "planner"
