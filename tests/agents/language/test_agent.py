"""A language model wherever an agent serves."""

import copy
import json
import pickle
import threading

import gymnasium as gym
import pytest

from agents.language.models import SHORT, erratic, first_listed, mute
from benchmarks.language.mocks import script_of
from paths import FIXTURES
from spite_agents import (
    Completion,
    Evaluation,
    LanguageModel,
    annotate,
    compare,
    demonstrations,
    evaluate,
    review,
    tournament,
)
from spite_env import Episode, Game, GameBatch, InputError, text


def actions_of(result):
    return [result.episode(game).actions for game in range(result.games)]


def lowest(observation, mask):
    return mask.argmax()


@pytest.mark.parametrize("rules", ["standard", "malice", "skipbo,players=3"])
def test_a_model_that_writes_planners_turns_plays_as_planner_does(rules):
    planned = evaluate("planner", rules=rules, games=6)
    script = script_of(planned)
    result = evaluate(
        LanguageModel(lambda asked: script[asked[1]["content"]]), rules=rules, games=6
    )
    assert actions_of(result) == actions_of(planned)
    assert result.replies["agent"]["calls"] < 0.6 * len(script)


def test_act_keeps_to_the_rest_of_a_reply():
    planned, calls = evaluate("planner", games=2), []
    script = script_of(planned)
    agent = LanguageModel(lambda asked: calls.append(asked) or script[asked[1]["content"]])
    episode, game = planned.episode(0), planned.episode(0).game(0)
    for action in episode.actions:
        assert game.to_move != 0 or agent.act(game) == action
        game.step(action)
    asked_by_act = len(calls)
    assert asked_by_act == len(evaluate(agent, games=2).episode(0).replies)


def test_a_bad_reply_is_explained_and_the_last_attempt_forfeits():
    asked, game = [], Game(seed=0)

    def stubborn(messages):
        asked.append(messages)
        return "Moves: d2:9H>s1"

    with pytest.raises(InputError, match="stubborn forfeits: 'd2:9H>s1' cannot be played"):
        LanguageModel(stubborn, attempts=3).act(game)
    assert asked[0] == [
        {"role": "system", "content": text.rules()},
        {"role": "user", "content": text.prompt(game)},
    ]
    assert [len(each) for each in asked] == [2, 4, 6] and asked[1][:2] == asked[0]
    assert asked[1][2] == {"role": "assistant", "content": "Moves: d2:9H>s1"}
    assert "you have no 9H there" in asked[1][3]["content"]
    assert asked[1][3]["content"].endswith(text.prompt(game).splitlines()[-1])


def test_faults_and_forfeits_are_counted_apart_from_losses_at_the_table(tmp_path):
    result = evaluate(LanguageModel(erratic), rules=SHORT, games=30)
    episodes = list(map(result.episode, range(30)))
    replies, figures = [r for each in episodes for r in each.replies], result.replies["agent"]
    for fault in "unreadable", "illegal", "cut_off":
        assert figures[fault] == sum(each.fault == fault for each in replies) > 0
    forfeited = [each.forfeiter == game % 2 for game, each in enumerate(episodes)]
    assert result.records["forfeited"].tolist() == forfeited
    assert 0 < sum(forfeited) == result.forfeits == figures["forfeits"] < result.losses
    assert figures["calls_per_game"] == len(replies) / 30
    assert figures["prompt_tokens_per_game"] is None and result.replies["opponent"] is None
    assert f"losses ({result.forfeits} by forfeit)" in repr(result)
    result.save(tmp_path / "result.json")
    loaded = Evaluation.load(tmp_path / "result.json")
    assert loaded == result and loaded.to_dict() == result.to_dict()
    (episode := episodes[forfeited.index(True)]).save(tmp_path / "game.json")
    assert Episode.load(tmp_path / "game.json") == episode


def test_stored_replies_still_open():
    result = Evaluation.load(FIXTURES / "saved-evaluation-v1-replies.json")
    assert (result.losses, result.forfeits, result.prompt_version) == (3, 2, 1)
    episode = Episode.load(FIXTURES / "episode-v1-replies.json")
    assert episode.forfeiter is not None and episode in map(result.episode, range(result.games))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seat": 1}, "its seat is not to move"),
        ({"step": 9999}, "the step of reply 0"),
        ({"forfeits": True}, "more follows it"),
        ({"fault": "rude"}, "replies.0.fault"),
        ({"txet": ""}, "did you mean 'text'"),
    ],
)
def test_damaged_replies_are_refused(tmp_path, change, cause):
    evaluate(LanguageModel(first_listed), rules=SHORT, games=2).episode(0).save(tmp_path / "a")
    content = json.loads((tmp_path / "a").read_text())
    content["replies"][0] |= change
    (tmp_path / "a").write_text(json.dumps(content))
    with pytest.raises(InputError, match=cause):
        Episode.load(tmp_path / "a")


def test_tokens_are_added_up():
    model = LanguageModel(lambda messages: Completion(first_listed(messages), 300, 5))
    figures = evaluate(model, rules=SHORT, games=2).replies["agent"]
    assert figures["prompt_tokens_per_game"] == 300 * figures["calls_per_game"]
    assert figures["reply_tokens_per_game"] == 5 * figures["calls_per_game"]


def test_calls_go_side_by_side_up_to_the_limit_and_no_game_waits_for_another():
    gate, lock, others_are_done = (
        threading.Barrier(4, timeout=30),
        threading.Lock(),
        threading.Event(),
    )
    calls, under_way, most = 0, 0, 0

    def slow(messages):
        nonlocal calls, under_way, most
        with lock:
            calls, under_way, number = calls + 1, under_way + 1, calls
            most = max(most, under_way)
        if number < 4:
            gate.wait()
        if number == 60:
            others_are_done.set()
        assert number != 0 or others_are_done.wait(30)
        with lock:
            under_way -= 1
        return first_listed(messages)

    result = evaluate(LanguageModel(slow, concurrency=4), rules=SHORT, games=12)
    alone = evaluate(LanguageModel(first_listed, concurrency=1), rules=SHORT, games=12)
    assert most == 4 and actions_of(result) == actions_of(alone)


def test_with_a_concurrency_of_one_it_is_called_in_the_callers_thread():
    threads = set()
    model = LanguageModel(lambda _: threads.add(threading.current_thread()) or "", concurrency=1)
    assert evaluate(model).games == 40 and threads == {threading.current_thread()}


class Dice:
    def seed(self, seed):
        self.rolls = seed

    def act_batch(self, observations, masks):
        self.rolls += 1
        return masks.argmax(1) if self.rolls % 3 else masks.shape[1] - 1 - masks[:, ::-1].argmax(1)


@pytest.mark.parametrize("rival", [Dice, lambda: lowest, lambda: LanguageModel(first_listed)])
@pytest.mark.parametrize("is_opponent", [False, True])
def test_any_pairing_gives_one_result_for_any_concurrency(rival, is_opponent):
    def played(concurrency):
        sides = LanguageModel(erratic, concurrency=concurrency), rival()
        return evaluate(*sides[:: -1 if is_opponent else 1], rules=SHORT, games=6)

    assert played(1) == played(5)


def test_an_opponents_forfeit_is_no_win_at_the_table():
    opponents = ["greedy", LanguageModel(mute)]
    result = evaluate("greedy", opponents, rules="skipbo,players=3")
    assert result.games == result.wins == result.replies["opponent"]["forfeits"] == 42
    assert result.forfeits == 0 and "42 wins (42 by forfeit)" in repr(result)


def test_a_failure_of_the_function_is_an_error_and_no_lost_game():
    def down(messages):
        raise TimeoutError("no answer")

    with pytest.raises(
        InputError, match=r"down failed at step .*TimeoutError: no answer"
    ) as caught:
        evaluate(LanguageModel(down), games=2)
    assert isinstance(caught.value.__cause__, TimeoutError)
    with pytest.raises(InputError, match="must give the reply's text, not None"):
        evaluate(LanguageModel(lambda _: None), games=2)


def test_it_is_an_opponent_in_an_environment():
    env = gym.make("SpiteMalice-v0", opponent=LanguageModel(first_listed), rules=SHORT, seat=0)
    for seed in 1, 2:
        _, info = env.reset(seed=seed)
        while "outcome" not in info:
            *_, info = env.step(info["action_mask"].argmax())
        episode = env.unwrapped.episode()
        steps = [reply.step for reply in episode.replies]
        assert steps == [n for n in range(len(episode.actions)) if episode.game(n).to_move == 1]
    assert env.unwrapped.game.copy().episode().replies == ()  # They tell of its hand.


def test_its_forfeit_in_an_environment_is_not_blamed_on_the_learner():
    env = gym.make("SpiteMalice-v0", opponent=LanguageModel(mute))
    with pytest.warns(match="mute has forfeited"):
        _, info = env.reset(seed=1)
        while "outcome" not in info:
            _, reward, *_, info = env.step(info["action_mask"].argmax())
    assert (reward, info["outcome"]) == (1, 1) and "illegal_action" not in info


def test_it_plays_out_a_batch_and_gives_demonstrations():
    rewards = GameBatch(3, seed=0).play_out(LanguageModel(mute), "greedy")
    assert sorted(rewards.ravel()) == [-1] * 3 + [1] * 3
    shown = demonstrations(LanguageModel(first_listed), games=2, rules=SHORT)
    assert (shown.actions == shown.masks.argmax(1)).all()
    with pytest.raises(InputError, match=r"the teacher mute failed .* it is empty"):
        demonstrations("greedy", games=2, rules=SHORT, teacher=LanguageModel(mute))


@pytest.mark.parametrize("opponent", ["greedy", Dice])
def test_a_review_plays_its_games_with_their_replies_and_forfeits(opponent):
    terms = {"rules": "standard", "games": 4, "max_actions": 60}
    found = review(
        LanguageModel(erratic), opponent if opponent == "greedy" else opponent(), **terms
    )
    assert found.evaluation.forfeits > 0 and "by forfeit" in found._repr_html_()
    if opponent == "greedy":
        assert found.evaluation == evaluate(LanguageModel(erratic), **terms)


def test_a_replay_goes_on_where_the_model_has_no_opinion():
    episode = evaluate("greedy", games=2, max_actions=3).episode(0)
    with pytest.warns(match="mute forfeits"):
        replay = annotate(episode, LanguageModel(mute))
    assert [note.agent_action for note in replay.moves] == [None] * 3


def test_a_tournament_shows_forfeits():
    standings = tournament([LanguageModel(mute), "random"], rules=SHORT)
    assert {match.games for match in standings.matches} == {40}
    assert "| mute | greedy | 80 | 80 | 0 | 0 | 40 | 2.0 | - | - |" in standings.to_markdown()
    assert [line.rpartition(",")[2] for line in standings.to_csv().splitlines()] == [
        "forfeits",
        "0",
        "0",
        "80",
    ]


def test_its_fingerprint_follows_the_function_and_the_attempts_alone():
    def against(*model, **options):
        named = LanguageModel(*model, **options).replace(name="model")
        return evaluate("greedy", named, rules=SHORT, games=2)

    first = against(first_listed)
    assert compare(first, against(first_listed, concurrency=2)).difference == 0
    for other in against(first_listed, attempts=3), against(mute):
        with pytest.raises(InputError, match="has changed"):
            compare(first, other)


def test_it_survives_copies(tmp_path):
    model, game = LanguageModel(first_listed, cache=tmp_path), Game(seed=0)
    action = model.act(game)
    assert copy.deepcopy(model).act(game) == pickle.loads(pickle.dumps(model)).act(game) == action


async def later(messages):
    return ""


@pytest.mark.parametrize(
    ("complete", "options", "cause"),
    [
        ("gpt", {}, "a function of the messages"),
        (lambda: "", {}, "a function of the messages"),
        (later, {}, "must not be async"),
        (mute, {"attempts": 0}, "attempts"),
        (mute, {"concurrency": 1.5}, "concurrency"),
        (mute, {"cache": __file__}, "must be a folder"),
    ],
)
def test_bad_arguments_are_named(complete, options, cause):
    with pytest.raises(InputError, match=cause):
        LanguageModel(complete, **options)
