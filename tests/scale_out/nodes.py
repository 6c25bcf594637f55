"""Hosts a Ray cluster on loopback. It prints the address, then answers each line of its input.

`add` starts a second node, and `kill` ends it without warning. NODE tells a task where it runs.
"""

import os
import sys

from ray.cluster_utils import Cluster
from sealed import why_not_sealed


def add_node(cluster, name):
    os.environ["NODE"] = name
    return cluster.add_node(num_cpus=1, object_store_memory=100_000_000, include_dashboard=False)


if __name__ == "__main__":
    if reason := why_not_sealed():
        raise SystemExit(f"Ray is not started, since {reason}")
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Ray and its processes print as they please.
    cluster = Cluster()
    add_node(cluster, "head")
    print(cluster.address, file=answers, flush=True)
    for line in sys.stdin:
        if line == "add\n":
            second = add_node(cluster, "second")
        else:
            cluster.remove_node(second, allow_graceful=False)
        print("done", file=answers, flush=True)
    cluster.shutdown()
