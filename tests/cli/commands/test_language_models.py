"""`llm:MODEL@URL`, against a mock on loopback."""

import json
import pickle
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from agents.language.models import SHORT, erratic, first_listed
from benchmarks.language.mocks import MockServer, chat_completion
from spite_agents import Completion, load_agent
from spite_env import Episode, Game, InputError

pytest.importorskip("openai")

KEY = "sk-0123456789-secret"
TERMS = "--rules", SHORT, "--games", 4


@pytest.fixture
def server(monkeypatch, user_folder):
    monkeypatch.setenv("XDG_CACHE_HOME", str(user_folder / "cache"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with MockServer(plays) as mock:
        yield mock


def plays(request):
    return first_listed(request["messages"])


def errs(request):
    reply = erratic(request["messages"])
    return chat_completion(reply.text, "length") if isinstance(reply, Completion) else reply


def result_of(spite, *words):
    return json.loads(spite("eval", *words, *TERMS, "--json").out)


def asked(requests):
    return Counter(json.dumps(each["messages"]) for each in requests)


def test_the_report_has_replies_forfeits_and_tokens(spite, server):
    server.answer = errs
    result = result_of(spite, f"{server.spec},temperature=0.5,concurrency=2,max_tokens=64")
    figures = result["replies"]["agent"]
    assert result["agent"] == f"{server.spec},temperature=0.5,max_tokens=64"
    assert figures["calls"] == len(server.requests) and figures["cut_off"] > 0
    assert figures["prompt_tokens_per_game"] == 100 * figures["calls"] / 4
    sent = {name: value for name, value in server.requests[0].items() if name != "messages"}
    assert sent == {"model": "mock", "temperature": 0.5, "max_tokens": 64, "key": f"Bearer {KEY}"}
    lines = [line.split() for line in spite("eval", server.spec, *TERMS).out.splitlines()]
    at_the_table = result["losses"] - result["forfeits"]
    assert ["by", "forfeit", str(result["forfeits"])] in [each[:3] for each in lines]
    assert ["at", "the", "table", str(at_the_table)] in [each[:4] for each in lines]
    assert ["calls", "a", "game", f"{figures['calls_per_game']:.1f}"] in lines


def test_errors_and_timeouts_that_pass_cost_no_game(spite, server):
    calm, troubles = result_of(spite, server.spec), [429, 500, "slow", 503]

    def troubled(request):
        trouble = troubles.pop() if troubles else None
        time.sleep(3 * (trouble == "slow"))
        return (trouble, {"error": "busy"}) if isinstance(trouble, int) else plays(request)

    server.answer = troubled
    assert result_of(spite, f"{server.spec},timeout=1") == calm and not troubles


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (chat_completion(None), "unreadable"),
        (chat_completion(""), "unreadable"),
        (chat_completion(None, reasoning_content="Moves: 2C>d0"), "unreadable"),
        (chat_completion("Moves: 2C>d0", "length"), "cut_off"),
        (chat_completion("\ud83d"), "unreadable"),
    ],
)
def test_empty_and_cut_off_replies_are_the_models_fault(spite, server, answer, fault):
    server.answer = lambda _: answer
    result = result_of(spite, server.spec)
    assert result["forfeits"] == 4 and result["replies"]["agent"][fault] == 8


@pytest.mark.parametrize(
    "answer",
    [
        (500, {"error": "down"}),
        (429, {"error": "slow down"}),
        (401, {"error": f"{KEY} is no key"}),
        (200, b"<html>Welcome</html>"),
        (200, {"error": f"over the quota of {KEY}"}),
        (200, {"choices": []}),
        (200, chat_completion("", "abort")),
    ],
)
def test_a_server_that_stays_down_is_an_error_and_the_evaluation_then_goes_on(
    spite, server, answer
):
    whole, answered = result_of(spite, server.spec), []

    def failing(request):
        return answer if len(answered) >= 20 else (answered.append(request), plays(request))[1]

    server.answer, needed = failing, asked(server.requests)
    failed = spite("eval", server.spec, *TERMS, status=2)
    assert failed.out == "" and "run it again to go on" in failed.err and KEY not in failed.err
    assert not list(Path().glob("failed-*"))
    server.answer, server.requests = plays, []
    assert result_of(spite, server.spec) == whole
    assert asked(answered + server.requests) == needed


def test_a_port_that_nothing_answers_is_an_error(spite, server):
    with MockServer(plays) as gone:
        pass
    assert "Connection error" in spite("eval", f"{gone.spec},max_retries=0", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize("signal", ["SIGKILL", "SIGINT"])
def test_a_killed_evaluation_gives_the_same_result_and_repeats_no_answered_call(
    spite, server, signal
):
    import signal as signals

    whole, lock = result_of(spite, server.spec), threading.Lock()
    needed, answered = asked(server.requests), []
    held, released = threading.Semaphore(0), threading.Event()

    def halfway(request):
        with lock:
            if len(answered) < len(needed) // 2:
                answered.append(request)
                return plays(request)
        held.release()
        released.wait(60)
        return 500, {}

    server.answer = halfway
    words = [sys.executable, "-m", "spite_cli", "eval", f"{server.spec},concurrency=2", *TERMS]
    with subprocess.Popen(list(map(str, words)), stderr=subprocess.DEVNULL) as process:
        assert held.acquire(timeout=120) and held.acquire(timeout=120)
        process.send_signal(getattr(signals, signal))
        assert process.wait(30) != 0  # Although its calls are still under way.
    released.set()
    server.answer, server.requests = plays, []
    again = spite("eval", server.spec, *TERMS, "--json")
    assert json.loads(again.out) == whole and "an unfinished one" in again.err
    assert asked(answered + server.requests) == needed


def test_another_model_under_the_same_name_gets_its_own_result_unless_a_cache_is_named(
    spite, server
):
    kept = f"{server.spec},cache=replies"
    assert result_of(spite, server.spec) == (before := result_of(spite, kept))
    server.answer = lambda _: ""
    assert result_of(spite, server.spec)["forfeits"] == 4 and result_of(spite, kept) == before
    assert result_of(spite, kept.replace("mock", "other"))["forfeits"] == 4


def test_the_key_is_in_nothing_that_is_kept(spite, server, user_folder):
    server.answer = lambda request: f"You sent {request['key']}\n{plays(request)}"
    run = spite(
        "eval", f"{server.spec},cache=kept", *TERMS, "--save", "a.json", "--save-losses", "b"
    )
    (agent := load_agent(server.spec)).act(Game(seed=0))
    files = [path.read_bytes() for path in user_folder.rglob("*") if path.is_file()]
    assert all(
        KEY.encode() not in each for each in [*files, pickle.dumps(agent), str(run).encode()]
    )
    server.answer = lambda _: (401, {"error": KEY})
    with pytest.raises(InputError) as caught:
        agent.act(Game(seed=1))
    assert caught.value.__cause__ is caught.value.__context__ is None


def test_a_local_server_needs_no_key_and_another_may_have_its_own(spite, server, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "other-key\n")
    load_agent(f"{server.spec},key_variable=OTHER_KEY").act(Game(seed=0))
    monkeypatch.delenv("OPENAI_API_KEY")
    load_agent(server.spec).act(Game(seed=0))
    assert [each["key"] for each in server.requests] == ["Bearer other-key", "Bearer none"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("llm:gpt-4o", "write llm:MODEL@URL"),
        ("llm:llama3", "write llm:MODEL@URL"),
        ("llm:mock@", "write llm:MODEL@URL"),
        ("llm:mock@127.0.0.1:{port}/v1", "write llm:MODEL@URL"),
        ("llm:@{url}", "write llm:MODEL@URL"),
        ("llm:mock@http://", "is no address"),
        ("llm:mock@http://127.0.0.1:port", "is no address"),
        ("llm:mock@http://me:{key}@127.0.0.1:{port}", "no password"),
        ("llm:mock@{url}?key={key}", "no password"),
        ("llm:mock@{url},api_key={key}", "no such option"),
        ("llm:mock@{url},key_variable={key}", "the name of an environment variable"),
        ("llm:mock@{url},temprature=1", "did you mean 'temperature'"),
        ("llm:mock@{url},temperature=0,5", "no such option"),
        ("llm:mock@{url},concurrency=0", "concurrency must be"),
        ("llm:mock@{url},top_p=1,top_p=1", "twice"),
    ],
)
def test_a_bad_spec_is_refused_before_any_call(spite, server, monkeypatch, spec, cause):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)  # Not even this is a default address.
    spec = spec.format(url=server.url, port=server.server_port, key=KEY)
    Path("run.yaml").write_text(json.dumps({"env": {"opponent": spec}}))
    for words in ["eval", spec], ["train", "run.yaml", "--out", "run"]:
        error = spite(*words, status=2).err
        assert KEY not in error and (cause in error or spec == "llm:llama3")
    assert server.requests == [] and not Path("run/config.yaml").exists()


def test_a_models_name_may_hold_any_sign_and_a_module_may_be_called_llm(server):
    load_agent(f"llm:org/name:8b@2@{server.url}/").act(Game(seed=0))
    assert server.requests[0]["model"] == "org/name:8b@2"
    Path("llm.py").write_text("act = lambda observation, mask: mask.argmax()")
    assert load_agent("llm:act").name == "llm:act"


def test_an_address_in_a_saved_evaluation_needs_trust(spite, server):
    spite("eval", "greedy", "--opponent", server.spec, *TERMS, "--save", "saved.json")
    Path(server.spec).mkdir(parents=True)  # It is an address still.
    server.requests = []
    assert "by forfeit" in spite("eval", "saved.json").out
    for words in ["eval", "random", "--compare", "saved.json"], ["review", "saved.json"]:
        assert "your key to that address" in spite(*words, status=2).err
    assert server.requests == []
    for leave in ["--trust-code"], ["--opponent", f"{server.spec},concurrency=3"]:
        assert "Difference" in spite("eval", "random", "--compare", "saved.json", *leave).out


@pytest.mark.slow
def test_an_address_in_a_run_needs_trust(spite, server):
    settings = {"env": {"opponent": server.spec, "rules": SHORT}, "total_steps": 1}
    settings |= {
        "evaluation": {"games": 2, "final_games": 2},
        "ppo": {"n_envs": 2, "n_steps": 4, "batch_size": 8},
    }
    Path("run.yaml").write_text(json.dumps(settings))
    spite("train", "run.yaml", "--out", "run")
    assert server.requests
    server.requests = []
    assert "your key to that address" in spite("train", "run", "--out", "new", status=2).err
    assert server.requests == []


def test_replays_show_what_the_model_wrote_as_text_and_not_to_its_rival(spite, server):
    server.answer = lambda request: (
        f"[red]\x1b[2J My hand is good.\n{errs(request) if isinstance(errs(request), str) else ''}"
    )
    watched = spite("watch", server.spec, "greedy", "--seed", 3, "--save", "game.json").out
    episode = Episode.load("game.json")
    step, said = episode.replies[0].step, "| [red]\\x1b[2J My hand is good."
    assert watched.count(said) == len(episode.replies) and "forfeits after" in watched
    replayed = spite("replay", "game.json").out
    assert replayed.count(said) == len(episode.replies) and "Refused, and it forfeits" in replayed
    assert said in spite("replay", "game.json", "--step", step, "--player", 0).out
    for more in [], ["--step", step], ["--json"]:
        run = spite("replay", "game.json", "--player", 1, "--html", "page.html", *more)
        assert "My hand" not in run.out + Path("page.html").read_text(encoding="utf-8")


def test_a_person_can_play_it_and_is_not_shown_its_thoughts(spite, server):
    server.answer = lambda _: "My hand is good."
    seat = 1 - Game(seed=0).to_move
    words = "--opponent", server.spec, "--seed", 0, "--seat", seat, "--save", "game.json"
    played = spite("play", *words).out
    assert "forfeits" in played and "My hand" not in played and "spite replay" in played
    assert "My hand" in spite("replay", "game.json").out


def test_a_review_of_a_saved_evaluation_is_of_its_very_games(spite, server):
    server.answer = errs
    terms = "--games", 2, "--max-actions", 30, "--json"
    saved = json.loads(spite("eval", server.spec, *terms, "--save", "saved.json").out)
    paid, server.requests, server.answer = asked(server.requests), [], plays
    reviewed = json.loads(spite("review", "saved.json", "--trust-code", "--json").out)
    assert reviewed["evaluation"] == saved and not paid & asked(server.requests)


def test_a_forfeited_game_can_be_played_on_and_looked_at(spite, server):
    server.answer = lambda _: ""
    spite("watch", server.spec, "greedy", "--seed", 3, "--save", "game.json")
    assert "forfeits" not in spite("play", "--resume", "game.json").out
    assert "forfeits" in spite("replay", "game.json", "--step", 0, "--agent", server.spec).err


def test_with_workers_it_plays_in_this_process(spite, server):
    words = "tournament", server.spec, "random", *TERMS, "--json"
    assert spite(*words, "--workers", 2).out == spite(*words).out
