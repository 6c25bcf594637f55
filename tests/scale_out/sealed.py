"""Runs a command where Ray can reach nothing but loopback: python sealed.py COMMAND [ARG]...

Ray's defaults send usage reports, probe cloud metadata services and dial a public address to learn
the local one. Settings turn those off, and a network namespace without a way out makes sure. A
process namespace ends every node together with the command. This needs Linux, `unshare` and `ip`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1/",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray then takes 127.0.0.1 for its own address.
}
CLUSTER_FILE = "ray_bootstrap_config.yaml"  # With this at home, Ray asks no cloud who it is.


def why_not_sealed():
    """None if Ray may be started in this process."""
    devices = Path("/proc/net/dev")
    if not devices.exists():
        return "this system has no network namespaces"
    names = {line.partition(":")[0].strip() for line in devices.read_text().splitlines()[2:]}
    # A kernel with tunnel modules puts these in every namespace, down and without an address.
    if names - {"lo", "tunl0", "sit0", "ip6tnl0", "gre0", "gretap0", "erspan0"}:
        return "this process can reach a network"
    if not SETTINGS.items() <= os.environ.items() or not (Path.home() / CLUSTER_FILE).exists():
        return "Ray's reports and probes are not turned off"
    return None


def require_seal():
    import pytest

    if reason := why_not_sealed():
        advice = "run `make test-integrations`, or pytest under tests/scale_out/sealed.py"
        pytest.skip(f"Ray is not started, since {reason}: {advice}", allow_module_level=True)


def run_sealed(command):
    if missing := [tool for tool in ("unshare", "ip") if not shutil.which(tool)]:
        raise SystemExit(
            f"Ray's tests need {' and '.join(missing)} (Linux) to stay off the network"
        )
    namespaces = ["--net", "--pid", "--mount-proc", "--kill-child"]
    if os.geteuid() != 0:
        namespaces.append("--map-root-user")
    with tempfile.TemporaryDirectory(prefix="ray") as home:
        Path(home, CLUSTER_FILE).write_text("{}")
        environment = os.environ | SETTINGS | {"HOME": home, "RAY_TMPDIR": home}
        # The shell stays as process 1, which has to reap the nodes that a test kills.
        inside = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh", *command]
        return subprocess.call(["unshare", *namespaces, *inside], env=environment)


if __name__ == "__main__":
    raise SystemExit(run_sealed(sys.argv[1:]) if sys.argv[1:] else __doc__)
