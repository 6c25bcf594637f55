"""How soon the browser shows a player's move, and whether it stays alive while the opponent thinks.

Plays games by clicks in Chromium, with greedy's moves. It needs Playwright, from the extra `dev`.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from spite_agents import load_agent
from spite_env import Episode
from spite_env.play import move_of
from spite_env.render import move_on_page

# A timer that is set in a frame's callback runs once that frame has been painted.
STOPWATCH = """
localStorage.setItem("pace", "at once");
window.times = {};
const note = (what, ms) => (times[what] ??= []).push(ms);
const painted = (what, since) =>
  requestAnimationFrame(() => setTimeout(() => note(what, performance.now() - since)));
const phase = () => document.querySelector(".board")?.dataset.phase;
let [clicked, lastFrame, waitBegan] = [];
addEventListener("click", (event) => {
  if (phase() !== "sending") return;
  painted("from a click until its card has moved", (clicked = event.timeStamp));
});
new MutationObserver(() => {
  if (clicked && phase() !== "sending") {
    painted("from a click until the server's answer is drawn", clicked);
    [clicked, waitBegan] = [null, phase() === "others" && performance.now()];
  } else if (waitBegan && phase() !== "others") {
    note("in the others' turns, the whole wait", performance.now() - waitBegan);
    waitBegan = null;
  }
}).observe(document, { subtree: true, attributeFilter: ["data-phase"] });
requestAnimationFrame(function frame(now) {
  if (waitBegan && lastFrame) note("in the others' turns, between two frames", now - lastFrame);
  lastFrame = waitBegan && now;
  requestAnimationFrame(frame);
});
new PerformanceObserver((list) => list.getEntries().forEach(({ duration }) => {
  if (waitBegan) note("in the others' turns, for the server to answer", duration);
})).observe({ type: "resource" });
"""


def time_a_game(browser: Browser, file: Path, flags: list[str]) -> dict[str, list[float]]:
    command = [sys.executable, "-m", "spite_cli", "play", "--browser", "--no-open", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--save", file], text=True, **pipes) as server:
        try:
            page, greedy = browser.new_page(), load_agent("greedy")
            page.set_default_timeout(300_000)
            page.add_init_script(STOPWATCH)
            page.goto(server.stdout.readline().strip())
            while page.wait_for_selector("[data-phase=own], [data-phase=over]"):
                if (game := Episode.load(file).game()).is_over:
                    break
                move = move_on_page(move_of(game, greedy.act(game)))
                is_held = move["from"].endswith("hand")
                card = f'[data-card="{move["cards"][0]}"]' if is_held else ".cards"
                page.locator(f'[data-place="{move["from"]}"] {card}').first.click()
                page.locator(f'[data-place="{move["to"]}"] .lit').click()
                if page.locator(".actions .main").count():
                    page.locator(".actions .main").click()
            times = page.evaluate("times")
            page.close()
            return times
        finally:
            server.send_signal(signal.SIGTERM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="standard")
    parser.add_argument("--opponent", default="search")
    parser.add_argument("--games", type=int, default=3)
    parser.add_argument("--seed", type=int, default=2026)
    args, times = parser.parse_args(), defaultdict(list)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=path)
        for seed in range(args.seed, args.seed + args.games):
            flags = ["--rules", args.rules, "--opponent", args.opponent, "--seed", str(seed)]
            for what, each in time_a_game(browser, Path(folder, f"{seed}.json"), flags).items():
                times[what] += each
    print("| milliseconds | count | median | 99th percentile | longest |\n|---|--:|--:|--:|--:|")
    for what, each in sorted(times.items()):
        figures = " | ".join(f"{ms:,.0f}" for ms in np.percentile(each, [50, 99, 100]))
        print(f"| {what} | {len(each):,} | {figures} |")


if __name__ == "__main__":
    main()
