"""The script behind `make install`, with pip and venv themselves left out."""

import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    main = runpy.run_path(".ci/install.py")["main"]

    def run(pip_status=0):
        calls = []
        monkeypatch.setattr(
            "subprocess.call", lambda c: calls.append(c) or pip_status * ("pip" in c)
        )
        main(tmp_path, [])
        return [" ".join(call[2:4]) for call in calls]

    return run


def test_an_old_python_is_refused_before_anything_is_made(install, monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 10, 13))
    with pytest.raises(SystemExit, match=r"3\.10 is too old"):
        install()


def test_only_another_pythons_environment_is_made_anew(install, tmp_path):
    (tmp_path / "pyvenv.cfg").write_text("version = 3.10.13\n")
    assert install() == ["venv --clear", "pip install"]
    (tmp_path / "pyvenv.cfg").write_text(f"version_info = {sys.version.split()[0]}\n")
    assert install() == []


def test_a_failed_install_says_what_to_do_and_is_tried_again(install):
    with pytest.raises(SystemExit, match=r"(?s)make PINS=.*Intel Mac"):
        install(pip_status=1)
    assert "pip install" in install()
