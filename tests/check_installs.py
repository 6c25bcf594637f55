"""Installs the project as users do, outside the checkout, and runs it: make test-installs

The wheel, the sdist and a git URL of the last commit go in turn into one new environment, first
without torch and then with it. Each Python named on the command line gets a base install too.
"""

import os
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHORT_RUN = ["--set", "total_steps=20000", "--set", "evaluation.games=20"]
SHORT_RUN += ["--set", "evaluation.final_games=20"]


def run(*command, status=0):
    print("$", *command, flush=True)
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    output = done.stdout + done.stderr
    assert done.returncode == status, f"exit {done.returncode}:\n{output}"
    return output


class Environment:
    def __init__(self, python, folder):
        run(python, "-m", "venv", folder)
        self.bin = folder / ("Scripts" if os.name == "nt" else "bin")

    def install(self, source, extra=""):
        pip = [self.bin / "python", "-m", "pip"]
        run(*pip, "uninstall", "--yes", "spite-env")
        pins = ["--constraint", ROOT / "constraints.txt"] if extra else []
        run(*pip, "install", "--no-compile", *pins, f"spite-env{extra} @ {source}")

    def spite(self, *arguments, status=0):
        return run(self.bin / "spite", *arguments, status=status)

    def check_browser(self):
        command = [self.bin / "spite", "play", "--browser", "--no-open"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                assert b"class Board" in direct.open(server.stdout.readline().strip()).read()
            finally:
                server.terminate()

    def check_base(self):
        assert "wins" in self.spite("eval", "champion", "--games", "20")
        assert "discards" in self.spite("watch", "planner", "greedy", "--save", "game.json")
        assert "luck" in self.spite("replay", "game.json", "--html", "game.html")
        self.check_browser()
        self.spite("train", "td", *SHORT_RUN)
        self.spite("train", "ppo", *SHORT_RUN)
        assert "[train]" in self.spite("train", "ppo-relative", status=2)
        for package in "spite_env", "spite_agents", "spite_train", "spite_cli":
            assert list(self.bin.parent.glob(f"**/site-packages/{package}/py.typed"))


def main(other_pythons):
    with tempfile.TemporaryDirectory(suffix=" é") as name:
        folder = Path(name)
        os.chdir(folder)
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "cache")  # Equal sources compile once.
        run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
        wheel, sdist = (next(folder.glob(kind)).as_uri() for kind in ("*.whl", "*.tar.gz"))
        # Older releases of pip refuse a URL without a host.
        sources = [wheel, sdist, ROOT.as_uri().replace("file://", "git+file://localhost")]
        environment = Environment(sys.executable, folder / "env")
        for source in sources:
            environment.install(source)
            environment.check_base()
        for source in sources:
            environment.install(source, "[train]")
            environment.spite("train", "ppo-relative", *SHORT_RUN)
        for index, python in enumerate(other_pythons):
            environment = Environment(python, folder / f"env{index}")
            environment.install(wheel)
            environment.check_base()
        os.chdir(ROOT)
    print("Every install works.")


if __name__ == "__main__":
    main(sys.argv[1:])
