"""A game in the browser: what a tap does, and what survives a reload, a second tab or a stop."""

import shlex
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from laid_tables import laid
from page.looking import cards_at, step_of
from spite_env import Episode, encode_action
from spite_env.play import save_position

OWN, RIVAL = ("9C 3H", "AH 2C 7C 7H QD", "5S"), ("8C 6H", "4D 4S 9S TS JS")


@pytest.fixture
def start(serve, visit):
    """The person is player 0, and is to move."""

    def at(*flags, rules="standard", seats=(OWN, RIVAL), **table):
        game = laid(rules, *seats, **table)
        save_position("start.json", game.position(), game.rules)
        opponent = () if "--opponent" in flags else ("--opponent", "greedy")
        server = serve("--position", "start.json", "--save", "game.json", *opponent, *flags)
        page = visit(server.address)
        page.emulate_media(reduced_motion="no-preference")
        return server, own_turn(page)

    return at


def own_turn(page):
    page.wait_for_selector("[data-phase=own]", timeout=300_000)
    return page


def place(page, name):
    return page.locator(f'[data-place="{name}"] .cards')


def held(page, card):
    return page.locator(f'[data-place="players.0.hand"] [data-card="{card}"]')


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def play(page, card, target):
    held(own_turn(page), card).click()
    place(page, target).click()


def lit(page):
    places = page.locator(".place:has(.lit)")
    return places.evaluate_all("all => all.map(each => each.dataset.place)")


def saved_actions():
    return Episode.load("game.json").actions


def test_legal_places_light_up_and_an_illegal_one_says_why(start):
    _, page = start(builds=["AS"])
    held(page, "2C").tap()
    assert lit(page) == ["builds.0", *(f"players.0.discards.{pile}" for pile in range(4))]
    for target, reason in [
        ("builds.1", "Stack 1 needs an Ace, not a 2."),
        ("players.1.payoff", "These rules have no Malice plays."),
        ("players.1.discards.0", "A card goes on a stack"),
    ]:
        place(page, target).tap()
        expect(page.locator(".prompt")).to_contain_text(reason)
    place(page, "players.0.payoff").tap()
    expect(page.locator(".prompt")).to_have_text("No stack takes 3♥ now.")
    place(page, "players.0.payoff").drag_to(place(page, "players.0.discards.0"))
    expect(page.locator(".prompt")).to_have_text("Only a card from your hand can be discarded.")
    assert saved_actions() == ()


def test_a_card_is_dragged_by_mouse_or_by_finger(start):
    _, page = start()
    held(page, "AH").drag_to(place(page, "builds.2"))
    finger = own_turn(page).context.new_cdp_session(page)
    boxes = held(page, "2C").bounding_box(), place(page, "builds.2").bounding_box()
    for kind, box in zip(("touchStart", "touchMove"), boxes, strict=True):
        point = {"x": box["x"] + 20, "y": box["y"] + 20}
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator(".log li")).to_have_count(2)
    assert cards_at(page, "builds.2") == ["AH", "2C"] and page.locator("dialog").count() == 0


def test_a_turn_ends_only_by_a_second_step_of_another_kind(start):
    _, page = start(builds=["AS 2S"])
    press(page, "Hint")
    page.keyboard.press("e")
    held(page, "QD").dblclick()
    place(page, "players.0.discards.1").dblclick()
    place(page, "players.0.discards.1").focus()
    for key in "Enter", "Enter", " ":
        page.keyboard.press(key)
    expect(page.locator(".prompt")).to_contain_text("You can still play your payoff card")
    page.keyboard.press("Escape")
    page.keyboard.press("e")
    assert saved_actions() == ()
    play(page, "QD", "players.0.discards.1")
    page.get_by_role("button", name="End turn").dblclick()
    expect(page.get_by_role("button", name="Skip")).to_be_visible()
    assert saved_actions()[0] == encode_action("discard", 12, 1)


def test_the_page_says_which_card_of_a_rank_will_move(start):
    _, page = start(rules="malice", seats=(("9C 3H", "7C 7H QD"), RIVAL))
    held(page, "7C").click()
    assert "players.1.payoff" not in lit(page)
    held(page, "7H").click()
    place(page, "players.1.payoff").click()
    expect(page.locator(".log")).to_contain_text("Malice: 7♥")
    _, page = start(builds=["AS 2S 3S 4H 5H 6S"])
    held(page, "7H").click()
    expect(page.locator(".prompt")).to_contain_text("7♣ goes first")


def test_undo_takes_back_a_waiting_discard_and_then_a_move_until_a_new_card(start):
    _, page = start()
    play(page, "AH", "builds.0")
    play(page, "2C", "builds.0")
    play(page, "QD", "players.0.discards.1")
    for _ in range(2):
        press(page, "Undo")
    assert cards_at(own_turn(page), "builds.0") == ["AH"] and len(saved_actions()) == 1
    play(page, "2C", "builds.0")
    place(own_turn(page), "players.0.payoff").click()
    place(page, "builds.0").dblclick()
    own_turn(page).keyboard.press("u")
    expect(page.locator(".prompt")).to_contain_text("until a new card has been seen")
    assert len(saved_actions()) == 3 and not Path("game-earlier.json").exists()


def test_a_hint_is_drawn_and_said(start):
    _, page = start("--judge", "my_agents:Thinker")
    press(page, "Hint")
    expect(page.locator(".prompt")).to_have_text(
        "The judge would build A♥ on stack 0 from the hand."
    )
    assert page.locator(".card.better").get_attribute("data-card") == "AH"


def test_the_others_moves_come_one_at_a_time_or_are_skipped(start):
    server, page = start(seats=(OWN, ("8C 6H", "AD 2D 3D 4D JS")))
    page.get_by_label("pace").select_option("slow")
    play(page, "QD", "players.0.discards.1")
    press(page, "End turn")
    for card in "A♦", "2♦":
        expect(page.locator(".prompt")).to_contain_text(f"greedy: build {card}")
    assert cards_at(page, "builds.0") == ["AD", "2D"] and page.locator(".source").count() == 0
    assert server.state()["play"]["choices"]
    press(page, "Skip")
    assert own_turn(page).locator(".log li").count() == len(saved_actions()) == 6


def test_a_reload_and_a_second_tab_show_the_game_and_a_stale_move_is_not_played(start, visit):
    server, page = start()
    other = own_turn(visit(server.address))
    other.route("**/state?*", lambda route: route.fulfill(body="null"))  # It falls behind.
    play(page, "AH", "builds.0")
    own_turn(page).reload()
    assert cards_at(own_turn(page), "builds.0") == ["AH"]
    play(other, "QD", "players.0.discards.1")
    press(other, "End turn")
    expect(other.locator(".prompt")).to_contain_text("That was not played")
    other.unroute("**/state?*")
    expect(other.locator(".log li")).to_have_count(1)
    assert "QD" in cards_at(other, "players.0.hand") and len(saved_actions()) == 1


def test_a_killed_server_is_noticed_and_the_command_on_the_page_goes_on(start, serve, visit):
    server, page = start()
    play(page, "AH", "builds.0")
    own_turn(page)
    server.stop(signal.SIGKILL)
    play(page, "2C", "builds.0")
    expect(page.locator(".prompt")).to_contain_text("the server does not answer")
    assert cards_at(page, "builds.0") == ["AH"]
    again = serve(*shlex.split(page.locator(".command").inner_text())[2:])
    page = visit(again.address)
    play(page, "2C", "builds.0")
    assert cards_at(own_turn(page), "builds.0") == ["AH", "2C"] and len(saved_actions()) == 2


def test_the_page_answers_while_an_opponent_thinks_and_after_it_fails(start):
    Path("moody.py").write_text(
        "import os, time\n"
        "def act(observation, mask):\n"
        "    while not os.path.exists('go'): time.sleep(0.01)\n"
        "    if os.path.exists('fail'): raise KeyError('my hand is 4D')\n"
        "    return mask.argmax()\n"
    )
    server, page = start("--opponent", "moody:act")
    play(page, "QD", "players.0.discards.1")
    press(page, "End turn")
    page.reload()
    expect(page.locator(".prompt")).to_contain_text("moody:act is thinking")
    press(page, "Rules")
    expect(page.locator("dialog")).to_contain_text("A King is wild")
    page.keyboard.press("Escape")
    for name in "fail", "go":
        Path(name).touch()
    expect(page.locator(".prompt")).to_have_text("moody:act has failed. The terminal says why.")
    Path("fail").unlink()
    press(page, "Try again")
    own_turn(page)
    assert "my hand is 4D" in server.stop()


def test_a_new_game_says_what_holds_it_up_and_a_failed_review_can_be_saved(start):
    Path("slow.py").write_text(
        "import os, time, my_agents\n"
        "def act(observation, mask):\n"
        "    while not os.path.exists('go'): time.sleep(0.01)\n"
        "    return mask.argmax()\n"
        "class Judge(my_agents.Thinker):\n"
        "    def act(self, game): raise KeyError\n"
    )
    server, page = start("--opponent", "slow:act", "--judge", "slow:Judge")
    play(page, "QD", "players.0.discards.1")
    press(page, "End turn")
    expect(page.locator(".prompt")).to_contain_text("is thinking")
    server.command("give_up")
    server.command("play_from", step=1, seat=0)
    expect(page.locator(".prompt")).to_contain_text("An agent of the last game")
    Path("go").touch()
    own_turn(page)
    server.command("give_up")
    expect(page.locator(".prompt")).to_contain_text("The judge has failed")
    expect(page.get_by_role("link", name="Save game")).to_be_visible()


def test_a_newcomer_chooses_a_table_reads_its_rules_and_finds_the_game_again(serve, visit):
    page = visit(serve().address)
    page.get_by_label("Skip-Bo").check()
    page.get_by_label("Players").select_option("6")
    expect(page.locator(".rulebook")).to_contain_text("There are 6 players")
    page.get_by_label("Players").select_option("3")
    page.get_by_text("Change the rules").click()
    page.get_by_label("Malice: cover").check()
    expect(page.locator("form .problem")).to_contain_text("Malice needs suits")
    page.get_by_label("Malice: cover").uncheck()
    page.get_by_label("Opponent 1").select_option("random")
    page.get_by_label("Opponent 2").select_option("greedy")
    page.get_by_role("button", name="Deal").dblclick()
    page.get_by_label("pace").select_option("at once", timeout=300_000)
    hand = cards_at(own_turn(page), "players.2.hand")
    (file,) = Path("data").rglob("*.json")
    episode = Episode.load(file)
    assert (str(episode.rules), episode.players) == (
        "skipbo,players=3",
        ("random", "greedy", "you"),
    )
    page = visit(serve().address)
    press(page, "Go on")
    assert cards_at(own_turn(page), "players.2.hand") == hand


def test_the_game_ends_in_its_review_which_is_saved_and_played_on_from(start, visit):
    _, page = start(seats=(("AC", "5H 7C"), ("AD", "4D")))
    play(page, "5H", "players.0.discards.0")
    press(page, "End turn")
    expect(page.locator("h1")).to_have_text("You lost against greedy", timeout=300_000)
    expect(page.locator(".account:visible").first).to_contain_text("luck")
    page.get_by_role("button", name="0: missed payoff").click()
    page.reload()
    expect(page.locator(".verdict")).to_contain_text("would build A♣")
    for label in "Save game", "Save review":
        with page.expect_download() as download:
            page.get_by_role("link", name=label).click()
        download.value.save_as(download.value.suggested_filename)
    assert Episode.load("spite-game.json") == (lost := Episode.load("game.json"))
    assert step_of(visit(Path("spite-review.html"))) == 0
    press(page, "Play from here")
    place(own_turn(page), "players.0.payoff").click()
    place(page, "builds.0").click()
    page.evaluate("location.hash = 'game=1&step=0'")  # As Back may.
    expect(page.locator("h1")).to_have_text("You won against greedy")
    assert step_of(page) == 1
    assert Episode.load("game.json") == lost


def test_giving_up_asks_first_and_is_for_good(start, serve):
    server, page = start()
    press(page, "Give up")
    assert server.state()["review"] is None
    press(page, "Give up, and see the review")
    expect(page.locator("h1")).to_have_text("You gave up against greedy", timeout=300_000)
    expect(page.locator(".move")).to_have_text("player_0 (you) gives up after 0 actions.")
    assert serve("--resume", "game.json").state()["play"] is None
