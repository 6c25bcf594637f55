"""Writing through links, pipes and devices, and reading numbers."""

import os
import stat

import pytest

from env.support import output_of, start_python
from spite_env import Episode, Game, InputError, Rules
from spite_env.inputs.numerals import as_whole_number

EPISODE = Game(seed=1).episode()
posix_only = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX files")


@posix_only
@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_a_link(tmp_path, exists):
    target, link = tmp_path / "target.json", tmp_path / "link.json"
    if exists:
        target.touch(0o600)
    link.symlink_to(target.name)
    EPISODE.save(link)
    assert link.is_symlink() and Episode.load(target) == EPISODE
    assert not exists or stat.S_IMODE(target.stat().st_mode) == 0o600


@posix_only
def test_a_pipe_gets_the_content_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    for path in pipe, tmp_path / "file":
        EPISODE.save(path)
    assert os.read(reader, 9999) == path.read_bytes() and pipe.is_fifo()
    os.close(reader)


@pytest.mark.slow
@posix_only
def test_standard_output_keeps_its_order_when_it_is_a_file(tmp_path):
    script = f"""
import os
from spite_env.inputs.files import write_atomically
os.dup2(os.open({str(tmp_path / "log")!r}, os.O_WRONLY | os.O_CREAT), 1)
print("before")
write_atomically("/dev/fd/1", "saved\\n")
print("after")
"""
    output_of(start_python(script))
    assert (tmp_path / "log").read_text().split() == ["before", "saved", "after"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("20_000", 20_000),
        (" 2e4", 20_000),
        ("20000.000", 20_000),
        ("2.0", 2),
        ("1.500e3", 1500),
        ("1.2345678901234567e18", 1234567890123456700),
        (12.0, 12),
        ("2.5", "2.5"),
        ("1e999", "1e999"),
    ],
)
def test_whole_numbers(written, meant):
    assert as_whole_number(written) == meant


def test_dotted_thousands_are_refused_with_both_readings():
    with pytest.raises(InputError, match=r"write 20_000 or 20$"):
        as_whole_number("20.000")
    with pytest.raises(InputError, match="ambiguous"):
        Rules.parse("malice,payoff_size=1.000")
