"""How long prompts are, and how many calls a model needs that writes `planner`'s whole turns.

It needs `pip install tokenizers`, and downloads the tokenizer that is named.
"""

import argparse

import numpy as np

from benchmarks.language.mocks import script_of
from benchmarks.measuring import PRESETS, print_table
from spite_agents import LanguageModel, evaluate
from spite_env import text


def row_for(rules: str, tokenizer, args: argparse.Namespace) -> list[str]:
    terms = {"rules": rules, "games": args.games, "seed": args.seed}
    planned, asked = evaluate("planner", **terms), []
    script = script_of(planned)

    def scripted(messages):
        asked.append(messages[1]["content"])
        return script[messages[1]["content"]]

    played, games = evaluate(LanguageModel(scripted), **terms), range(args.games)
    alike = sum(played.episode(game).actions == planned.episode(game).actions for game in games)
    moves = 0
    for number, seat in enumerate(played.records["seat"]):
        game = (episode := played.episode(number)).game(0)
        for action in episode.actions:
            moves += game.to_move == seat
            game.step(action)
    of_rules, *lengths = map(len, tokenizer.encode_batch([text.rules(rules), *asked]))
    calls = [f"{moves / args.games:.1f}", f"{len(asked) / args.games:.1f}"]
    tokens = [f"{each:.0f}" for each in (*np.percentile(lengths, [50, 99]), of_rules)]
    return [f"`{rules}`", f"{alike} of {args.games}", *calls, f"{len(asked) / moves:.3f}", *tokens]


def main() -> None:
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rules", nargs="+", default=[*PRESETS, "skipbo", "skipbo,players=4"])
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    tokenizer = Tokenizer.from_pretrained(args.tokenizer)
    header = ["rules", "games as `planner`'s", "moves a game", "calls a game", "calls a move"]
    header += ["tokens a prompt: median", "99th percentile", "tokens of the rules"]
    print_table(header, [row_for(rules, tokenizer, args) for rules in args.rules])


if __name__ == "__main__":
    main()
