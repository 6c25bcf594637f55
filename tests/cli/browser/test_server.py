"""The server: whom it answers, what it tells, and what it keeps."""

import dataclasses
import json
import queue
import shlex
import signal
import socket
from pathlib import Path

import pytest

from laid_tables import game_with_passes, laid
from paths import FIXTURES
from spite_agents import evaluate, load_agent
from spite_cli.browser.choices import choices
from spite_cli.browser.server import MAX_REQUEST_BYTES
from spite_env import Episode, Game, encode_action
from spite_env.play import save_position

pytestmark = pytest.mark.slow

SEED = 8_675_309_123_456_789_012
QUICK = "--opponent", "greedy", "--judge", "my_agents:Thinker"
STATE = {"revision", "number", "play", "review"}
PLAY = {"changes", "game", "choices", "can_undo", "wants_hint", "hint", "failure"}
PLAY |= {"file", "save_failure", "resume", "is_held_up"}
GAME = {"players", "rules", "rules_name", "player", "seed", "position_version", "first", "frames"}
GAME |= {"moves", "replies", "ending", "is_over", "forfeiter", "excerpt"}


def known_table(game, seat):
    """Stated again, from the whole position: what that seat may know of each place."""
    position = game.position()
    table = {"stock": ["??"] * len(position["stock"]), "cleared": position["cleared"]}
    table |= {f"builds.{index}": stack for index, stack in enumerate(position["builds"])}
    numbers = {"to_move": game.to_move}
    for owner, player in enumerate(position["players"]):
        own, unseen = f"players.{owner}", len(player["payoff"]) - player["payoff_seen"]
        table[f"{own}.payoff"] = ["??"] * unseen + player["payoff"][unseen:]
        table[f"{own}.hand"] = player["hand"] if owner == seat else ["??"] * len(player["hand"])
        table[f"{own}.bonus"] = player["bonus"]
        table |= {f"{own}.discards.{at}": pile for at, pile in enumerate(player["discards"])}
        numbers[f"{own}.payoff_seen"] = player["payoff_seen"]
    return {place: " ".join(cards) for place, cards in table.items()} | numbers


@pytest.mark.parametrize("rules", ["standard", "malice", "skipbo,players=4"])
def test_nothing_that_is_sent_during_a_game_holds_a_hidden_card_or_the_seed(serve, rules):
    server = serve("--rules", rules, "--seed", SEED, "--save", "game.json", *QUICK)
    game, greedy = Game(rules, SEED), load_agent("greedy")
    seat, tables, offered = game.rules.players - 1, [], {}
    server.request("")
    while not game.is_over:
        step, action = len(tables), greedy.act(game)
        tables.append(known_table(game, seat))
        if game.to_move == seat:
            offered[step] = choices(game.resample(seat, seed=step))  # Which has no true secret.
            server.own_turn()
            if step % 10 == 0:
                server.command("hint")
                server.wait_for(lambda state: state["play"]["hint"])
                server.request("offers")
                assert [server.request(n)[0] for n in ("game.json", "review.html")] == [404, 404]
                server.command("play_from", 400, step=0, seat=0)
                server.command("move", 400, action=int(game.action_mask().argmin()))
            server.command("move", action=action)
        game.step(action)
    tables.append(known_table(game, seat))
    states = 0
    for name, headers, text in server.heard:
        state = json.loads(text) if text.startswith('{"revision"') else {}
        if state.get("review"):
            break
        assert str(SEED)[:12] not in f"{headers}{text}", name
        if state:
            play, shown, table = state["play"], state["play"]["game"], {}
            assert (state.keys(), play.keys(), shown.keys()) == (STATE, PLAY, GAME)
            assert (shown["seed"], shown["replies"]) == (None, [])
            for step, frame in enumerate(shown["frames"], shown["first"]):
                assert (table := table | frame) == tables[step]
            assert play["choices"] == json.loads(json.dumps(offered.get(step)))
            states += 1
    assert states > 100 and server.reviewed()["game"]["seed"] == str(SEED)


@pytest.mark.parametrize("rules", ["malice", "skipbo,players=3"])
def test_deals_that_look_alike_get_the_same_answers_to_the_byte(serve, rules):
    game = evaluate("greedy", rules=rules, games=6, max_actions=60).episode(0).game()
    twin, answers = game.resample(game.to_move, seed=1), []
    assert twin.position() != game.position()
    for seed, each in enumerate([game, twin]):
        Path("game.json").unlink(missing_ok=True)
        save_position("start.json", each.position(), each.rules)
        server = serve("--position", "start.json", "--seed", seed, "--save", "game.json")
        server.command("hint")
        server.wait_for(lambda state: state["play"]["hint"])
        now = {"number": 1, "changes": 0}
        illegal = (~game.action_mask()).nonzero()[0].tolist()
        answers.append([server.request(name) for name in ("", "state", "offers", "game.json")])
        answers[-1] += [server.request("move", now | {"action": action}) for action in illegal]
        server.stop()
    assert answers[0] == answers[1]


def test_it_answers_only_its_own_page(serve):
    server = serve("--seed", 1, *QUICK)
    before, own = server.own_turn(), server.url.netloc
    assert server.url.hostname == "127.0.0.1" and len(server.url.path) > 30
    assert server.url.path != serve().url.path
    giving_up = {"number": 1}
    for headers, status in [
        ({"Host": f"example.test:{server.url.port}"}, 403),
        ({"Host": "127.0.0.1:1"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Length": MAX_REQUEST_BYTES + 1}, 413),
        ({"Content-Length": "-1"}, 411),
        ({"Content-Length": "9" * 5000}, 411),
        ({"Transfer-Encoding": "chunked"}, 411),
    ]:
        assert server.request("give_up", giving_up, headers)[0] == status, headers
        assert server.request("state", None, headers)[0] == status, headers
    for path in "/", "/state", "/x/state", f"{server.url.path[:-2]}/state", "/%C3%A9/", "*":
        assert (
            server.request("", path=path)[0] == server.request("", giving_up, path=path)[0] == 403
        )
    assert server.state() == before
    local = own.replace("127.0.0.1", "localhost")
    assert server.request("state", None, {"Host": local, "Origin": f"http://{local}"})[0] == 200
    assert "frame-ancestors 'none'" in server.heard[-1][1]["Content-Security-Policy"]


def test_a_bad_request_is_refused_with_its_cause_and_runs_no_code(serve):
    Path("trap.py").write_text("open('ran', 'w')")
    Game(seed=0).episode().save("outside.json")
    server = serve("--seed", 1, *QUICK)
    before = server.own_turn()
    for body in "", "[]", "{", "[" * 9000, b"\xff", '{"number": 1}':
        assert server.request("move", body)[0] == 400
    for name, arguments, cause in [
        ("move", {"action": True}, "valid integer"),
        ("move", {"action": 142}, "from 0 to 141"),
        ("undo", {}, "only in its turn"),
        ("deal", {"rules": {}, "opponents": ["trap:agent"]}, "must be one of"),
        ("deal", {"rules": {"players": 9}, "opponents": ["greedy"]}, "from 2 to 6"),
        ("deal", {"rules": {}, "opponents": ["greedy", "random"]}, "has 2"),
        ("open", {"name": "../../../outside.json"}, "no saved game"),
    ]:
        assert cause in server.command(name, 400, **arguments)
    assert server.request("begin", {})[0] == server.request("../pyproject.toml")[0] == 404
    assert server.state() == before and not Path("ran").exists()


def test_a_command_that_is_sent_twice_is_obeyed_once(serve):
    game = laid("standard", ("9C", "AH AC 2C"), ("8C", "4D"))
    save_position("start.json", game.position(), game.rules)
    server = serve("--position", "start.json", *QUICK)
    for name, arguments in [
        ("move", {"changes": 0, "action": encode_action("build", 1, 0)}),
        ("move", {"changes": 1, "action": encode_action("build", 1, 1)}),
        ("undo", {"changes": 2}),
        ("deal", {"rules": {}, "opponents": ["greedy"]}),
    ]:
        assert [server.request(name, {"number": 1} | arguments)[0] for _ in range(2)] == [200, 409]
    episodes = [Episode.load(path) for path in Path("data").rglob("*.json")]
    assert len(episodes) == 2 and [len(e.actions) for e in episodes if e.position] == [1]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_server_has_saved_the_game_and_it_goes_on_in_the_same_file(serve, how):
    flags = "--opponent", "my_agents:lowest"
    server = serve("--seed", 1, *flags)
    for _ in range(4):
        targets = server.own_turn()["play"]["choices"][-1]["targets"].values()
        server.command("move", action=next(each["action"] for each in targets if "action" in each))
    before = server.own_turn()["play"]
    said = server.stop(how)
    assert how != signal.SIGINT or (before["resume"] in said and server.process.returncode == 0)
    after = serve(*shlex.split(before["resume"])[2:]).own_turn()["play"]
    assert after | {"changes": 0} == before | {"changes": 0}
    fresh = serve()
    assert "--opponent" in fresh.command("open", 400, name=Path(before["file"]).name)


def test_a_listed_game_goes_on_in_its_own_file_and_an_old_one_stays_listed(serve):
    server = serve("--seed", 1, *QUICK)
    target = server.own_turn()["play"]["choices"][-1]["targets"]["players.1.discards.0"]
    file = server.command("move", action=target["action"])["play"]["file"]
    server.stop()
    for number in range(10):
        Game(seed=number).episode().save(Path(file).with_name(f"{number}.json"))
    server = serve("--save", "mine.json")
    *latest, oldest = json.loads(server.request("offers")[1])["saved"]
    assert len(latest) == 8 and server.command("open", name=oldest["name"])["play"]["file"] == file
    assert server.command("deal", rules={}, opponents=["greedy"])["play"]["file"] == "mine.json"


def test_every_table_that_is_offered_is_mostly_played_to_a_win(serve):
    for tables in json.loads(serve().request("offers")[1])["presets"].values():
        for rules in tables.values():
            assert evaluate("greedy", rules=rules, games=120, seed=1).draws <= 12, rules


def test_a_game_that_was_given_up_stays_so(spite):
    path = FIXTURES / "episode-v1-resigned.json"
    episode = Episode.load(path)
    episode.save("again.json")
    assert episode.resigned == 1 and Path("again.json").read_bytes() == path.read_bytes()
    assert "was given up; --step 9" in spite("play", "--resume", path, status=2).err
    assert (
        "drop --seat and --save"
        in spite("play", "--browser", "--resume", path, "--save", "a", status=2).err
    )
    assert json.loads(spite("replay", path, "--json", "--player", 1).out)["winner"] == 0
    with pytest.raises(ValueError, match="resigned must be"):
        dataclasses.replace(episode, resigned=2)


def test_a_game_that_cannot_be_saved_says_so_and_goes_on(serve):
    Path("data").write_text("a file, where the folder of games should be")
    assert "cannot be saved" in serve("--seed", 1, *QUICK).own_turn()["play"]["save_failure"]


def test_a_finished_game_opens_in_its_review_and_no_file_of_the_users_is_written(serve):
    episode = evaluate("greedy", "random", rules="payoff_size=2", games=2).episode(0)
    episode.save("game.json")
    server = serve("--resume", "game.json", "--judge", "my_agents:Thinker")
    assert server.reviewed()["game"]["players"] == list(episode.players)
    assert "the game is over" in server.command("play_from", 400, step=len(episode.actions), seat=0)
    play = server.command("play_from", step=3, seat=0)["play"]
    started = Episode.load(play["file"])
    assert started.position == episode.game(3).position() and started.seed != episode.seed
    assert started.players == ("you", episode.players[1]) and Episode.load("game.json") == episode


def test_the_moves_of_an_agent_whose_seat_is_taken_are_not_the_persons(serve):
    episode = evaluate("greedy", games=2, max_actions=9).episode(0)
    episode.save("game.json")
    assert serve("--resume", "game.json", *QUICK).own_turn()["play"]["game"]["moves"] == []


def test_a_last_play_that_ends_the_turn_is_marked_like_a_discard():
    game = dataclasses.replace(game_with_passes(), actions=()).game()
    (ace,) = (choice for choice in choices(game) if choice["card"] == "1")
    assert ace["targets"]["builds.0"]["ends_turn"]
    (ace,) = (c for c in choices(laid("standard", ("9C", "AH"), ("8C", "4D"))) if c["card"] == "AH")
    assert not ace["targets"]["builds.0"]["ends_turn"]


def test_the_browser_is_opened_at_the_printed_address_unless_it_is_told_not_to(spite, monkeypatch):
    opened = queue.Queue()

    def stop(_lobby):
        raise KeyboardInterrupt

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("spite_cli.browser.lobby.Lobby.work", stop)
    spite("play", "--browser", "--no-open")
    assert spite("play", "--browser").out.strip() == opened.get(timeout=10)


def test_options_that_cannot_be_honoured_are_refused(spite):
    Path("peeker.py").write_text(
        "from my_agents import *\nclass P(Thinker): sees_hidden_cards = True"
    )
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for line, cause in [
            (f"--browser --port {taken.getsockname()[1]}", "cannot listen on port"),
            ("--browser --port 70000", "from 0 to 65,535"),
            ("--port 8000", "go with --browser"),
            ("--no-open", "go with --browser"),
            ("--step 3", "needs --resume"),
            ("--browser --judge peeker.py:P", "would give them away"),
            ("--judge peeker.py:P", "would give them away"),
            ("--browser --judge greedy", "cannot be the judge"),
            ("--browser --save /dev/null", "no plain file"),
        ]:
            assert cause in spite("play", *line.split(), status=2).err
    assert not Path("data").exists()
