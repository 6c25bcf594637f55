"""What users' own searches and planners cost, each beside what it is to be compared with.

The runs are those of `spite train ppo-moves` and of `examples/value_network.py`.
"""

import itertools

import numpy as np
import torch

from benchmarks.measuring import (
    Workload,
    print_machine,
    print_table,
    show_rate,
    show_ratio,
    time_in_turns,
    timing_parser,
    use_one_core,
)
from benchmarks.workloads import playouts
from examples import tree_search
from examples.tree_search import CANDIDATES, CARD_REWARD, GUESSES, TEMPERATURE, WAVES, Tree
from spite_agents import evaluate, load_agent, planning_agent
from spite_env import ENCODINGS, Game, GameBatch
from spite_train.integrations.torch import load_network

ROWS, SEARCHED, GAMES = 1024, 256, 256
MOVES, GREEDY = ENCODINGS["moves"], load_agent("greedy")


class OneByOne(tree_search.TreeSearch):
    """The example's search, tree and network, on one `Game` at a time."""

    def act(self, game: Game) -> int:
        root = self.node_of(tree := Tree(), game)
        columns = np.isfinite(tree.priors[root]).nonzero()[0]
        for _ in range(WAVES * GUESSES * (len(columns) > 1)):
            world = game.resample(game.to_move, int(self.generator.integers(2**63)))
            walks = [self.walk(tree, world.copy(), column) for column in columns]
            luck = np.mean([gain for _, gain in walks])
            for path, gain in walks:
                tree.back_up(*zip(*path, strict=True), gain - luck)
        return MOVES.actions(game)[tree.slots[root, tree.scores([root]).argmax()]]

    def ask(self, game: Game) -> tuple:
        observation, mask = MOVES.encode(game)
        batch = {name: part[None] for name, part in observation.items()}
        return tree_search.ask(self.network, batch, mask[None])

    def node_of(self, tree: Tree, game: Game) -> int:
        if (key := game.observe(game.to_move).tobytes()) not in tree.rows:  # Quicker than a view.
            tree.rows[key] = len(tree.rows)
            tree.grow(self.ask(game)[0])
        return tree.rows[key]

    def walk(self, tree: Tree, game: Game, choice: int) -> tuple[list, float]:
        seat, path, before = game.to_move, [], lead_in(game, game.to_move)
        self.simulations += 1
        while game.to_move == seat and not game.is_over:
            node = self.node_of(tree, game)
            if path:
                noise = self.generator.gumbel(size=CANDIDATES)
                choice = (tree.scores([node]) + TEMPERATURE * noise).argmax()
            path.append((node, choice))
            game.step(MOVES.actions(game)[tree.slots[node, choice]])
        while game.to_move != seat and not game.is_over:
            game.step(GREEDY.act(game))
        gain = CARD_REWARD * (lead_in(game, seat) - before)
        if game.is_over:
            return path, gain + 2 * ((game.winner == seat) - (game.winner == 1 - seat))
        return path, gain + self.ask(game)[1][0]


def lead_in(game: Game, seat: int) -> int:
    own, other = game.observe(seat)[ENCODINGS["tensor"].features["payoff_sizes"].at]
    return round(104 * (other - own))


def in_mid_game(size: int) -> GameBatch:
    """Games of every age, at any point of a turn."""
    batch, games = GameBatch(size // 16, seed=0), []
    while len(games) < size:
        batch.play_out("greedy", turns=2)
        for _ in range(2):
            batch.reset(batch.is_over)
            games += map(batch.game, range(len(batch)))
            batch.step(batch.action_mask().argmax(1))
    return GameBatch.from_games(games[:size])


def simulations(search: tree_search.TreeSearch, decide) -> Workload:
    def work() -> int:
        before = search.simulations
        decide(search)
        return search.simulations - before

    return work


def main() -> None:
    parser = timing_parser(__doc__, seconds=1.0)
    parser.add_argument("policy")
    parser.add_argument("values")
    args = parser.parse_args()
    use_one_core()
    torch.set_num_threads(1)
    print_machine("torch")
    policy, values = load_network(args.policy), load_network(args.values, trust_code=True)
    batch, few, dealt = in_mid_game(ROWS), in_mid_game(SEARCHED), GameBatch(ROWS, seed=0)
    rows, engine = np.random.default_rng(0).integers(ROWS, size=ROWS), playouts("standard", ROWS)
    order = np.random.default_rng(0).permutation(SEARCHED).tolist()
    games = itertools.cycle(map(few.game, order))

    def played_out() -> int:
        dealt.reset()
        return len(dealt.play_out("greedy"))

    def evaluation(agent: object) -> Workload:
        return lambda: evaluate(agent, games=GAMES).games

    one_by_one = simulations(OneByOne(policy), lambda search: search.act(next(games)))
    pairs = {
        ("`take` and `resample`: rows", "`Game.resample`"): (
            lambda: len(batch.take(rows).resample(0, seed=1)),
            lambda: bool(next(games).resample(0, seed=1)),
        ),
        ("`play_out` with greedy: games", "the engine's own playouts"): (
            played_out,
            lambda: ROWS * bool(engine()),
        ),
        (f"`tree_search.py` on {SEARCHED} games: simulations", "the same on single `Game`s"): (
            simulations(tree_search.TreeSearch(policy), lambda search: search.act_games(few)),
            one_by_one,
        ),
        ("the same on one game at a time", "the same on single `Game`s"): (
            simulations(
                tree_search.TreeSearch(policy),
                lambda search: search.act_games(GameBatch.from_games([next(games)])),
            ),
            one_by_one,
        ),
        ("`planning_agent` with a torch MLP, against greedy: games", "`champion`"): (
            evaluation(planning_agent(values)),
            evaluation("champion"),
        ),
    }
    table = []
    for (name, peer), workloads in pairs.items():
        ours, theirs = time_in_turns(dict(enumerate(workloads)), args).values()
        table.append([name, show_rate(ours), peer, show_rate(theirs), show_ratio(ours, theirs, 2)])
    print_table(["what", "a second", "beside", "a second", "ratio"], table)


if __name__ == "__main__":
    main()
