"""What a language model wrote, on the page."""

from pathlib import Path

from playwright.sync_api import expect

from agents.language.models import first_listed
from spite_agents import LanguageModel, annotate, evaluate

MARKUP = "</script><img src=x onerror=alert(1)> **bold** " + "w" * 300


def test_replies_are_text_and_hidden_from_the_rival(visit):
    def tiring(messages):
        has_played = " played " in messages[1]["content"]
        return MARKUP if has_played else f"{MARKUP}\n{first_listed(messages)}"

    result = evaluate(LanguageModel(tiring), games=2)
    episode = result.episode(int(result.records["moved_first"].argmax()))
    annotate(episode).save_html("game.html")
    page = visit(Path("game.html"), width=390)
    assert page.locator(".reply pre").text_content() == episode.replies[0].text
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.keyboard.press("End")
    expect(page.locator(".reply.refused")).to_have_count(2)
    expect(page.locator(".reply").last).to_contain_text("Refused, and it forfeits")
    expect(page.locator(".move")).to_contain_text("(tiring) forfeits")
    expect(page.locator(".account:visible", has_text="forfeited")).to_contain_text("tiring")
    for seat in 0, 1:
        page.get_by_label("View").select_option(str(seat))
        expect(page.locator(".reply")).to_have_count(2 * (seat == episode.forfeiter))
