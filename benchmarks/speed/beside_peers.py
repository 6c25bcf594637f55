"""Time our paths and the peers in turns, in one process on one core. Needs the `bench` extra."""

from collections.abc import Callable

import spite_env
from benchmarks import workloads
from benchmarks.measuring import (
    PRESETS,
    Workload,
    print_machine,
    print_table,
    show_rate,
    show_ratio,
    time_in_turns,
    timing_parser,
    use_one_core,
)
from benchmarks.speed import peers
from spite_env.encodings.tensor import OBSERVATION_SIZE

ENGINE = "whole games in the engine, greedy on both sides: actions"
VECTOR = "`gym.make_vec`, 1,024 games: learner steps with greedy's reply (a batch against one game)"
BATCH = "`GameBatch`, 1,024 games: actions"
AEC = "the AEC loop: actions"
SINGLE = "`gym.make`, one game: learner steps with greedy's reply"

PATHS: dict[str, Callable[[str], Workload]] = {
    ENGINE: workloads.playouts,
    VECTOR: workloads.vector_env,
    BATCH: workloads.game_batch,
    AEC: lambda rules: workloads.aec_loop(spite_env.env(rules=rules)),
    SINGLE: workloads.single_env,
}


def load_peers() -> dict[str, list[peers.Peer]]:
    pgx_games = ("sparrow_mahjong", "leduc_holdem", "kuhn_poker")
    try:
        return {
            ENGINE: [peers.open_spiel_playouts()],
            VECTOR: [peers.open_spiel_steps()],
            BATCH: [peers.pgx_batch(game) for game in pgx_games],
            AEC: [peers.tictactoe()],
            SINGLE: [peers.uno()],
        }
    except ModuleNotFoundError as error:
        raise SystemExit(f'{error}: install the peers with pip install ".[bench]"') from None


def main() -> None:
    args = timing_parser(__doc__, seconds=0.5).parse_args()
    use_one_core()
    rows = []
    for path, rivals in load_peers().items():
        ours = {rules: PATHS[path](rules) for rules in PRESETS}
        rates = time_in_turns(ours | {peer.name: peer.work for peer in rivals}, args)
        for peer in rivals:
            sizes = f"{OBSERVATION_SIZE} / {peer.observation_size}"
            rows.append(
                [
                    path,
                    " / ".join(show_rate(rates[rules]) for rules in PRESETS),
                    peer.name,
                    show_rate(rates[peer.name]),
                    sizes if peer.observation_size else "none",
                    *(show_ratio(rates[rules], rates[peer.name]) for rules in PRESETS),
                ]
            )
    print_machine("gymnasium", "pettingzoo", "open_spiel", "pgx", "jax", "rlcard")
    header = ["our path", "a second, `standard` / `malice`", "peer", "a second"]
    header += ["observation, ours / theirs", "ratio, `standard`", "ratio, `malice`"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
