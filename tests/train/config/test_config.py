import codecs
from collections import UserDict, deque
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spite_env import InputError, Rules
from spite_train.algorithms.catalog import Config
from spite_train.config.loading import dump_config, load_config, shipped_configs
from spite_train.config.yaml_text import MAX_CHARACTERS

PLAIN = """\
seed: 10
total_steps: 2000000
env:
  rules: malice
  seat: 1
ppo:
  learning_rate: 0.0003
"""


def load(text, *overrides):
    Path("é c.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return load_config("é c.yaml", overrides)


def refusal(text, *overrides):
    with pytest.raises(InputError) as caught:
        load(text, *overrides)
    return str(caught.value)


def test_a_plain_file_is_read():
    config = load(PLAIN)
    assert (config.seed, config.total_steps, config.env.seat) == (10, 2_000_000, 1)
    assert (config.env.rules, config.ppo.learning_rate) == (Rules.parse("malice"), 3e-4)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2000000", "2e6"),
        ("2000000", "2_000_000"),
        ("2000000", "'2E+6'"),
        ("2000000", "2000000.0"),
        ("0.0003", "3e-4"),
        ("0.0003", '"3e-4"'),
        ("0.0003", ".0003  # a comment"),
        ("0.0003", "0.0003\n  max_grad_norm: 0.500"),
        ("ppo:\n  learning_rate: 0.0003", "ppo: {n_epochs: 1, learning_rate: 3e-4}"),
        ("seed: 10", "seed: 010"),
        ("seed: 10", "seed:\t10\t"),
        ("seat: 1", 'seat: "1"'),
        ("malice", "Malice"),
        ("malice", "{base: MALICE, payoff_size: '20', forced_aces: yes}"),
        ("seed:", "algorithm: PPO\nevaluation:\ntd:\nseed:"),
        ("seed:", "%YAML 1.1\n---\nseed:"),
        ("env:\n  rules: malice", "x-base: &base {rules: malice, seat: 0}\nenv:\n  <<: *base"),
        ("\n", "\r\n"),
        ("  ", "\xa0\xa0"),
    ],
)
def test_other_spellings_mean_the_same(old, new):
    assert load(PLAIN.replace(old, new)) == load(PLAIN)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(encoding):
    for name in "café", "lr×2", "“90°”":
        assert load(f"{PLAIN}start_from: {name}".encode(encoding)) == load(
            PLAIN, f"start_from={name}"
        )


@pytest.mark.parametrize("content", [b"# 90\xb0\r\nseed: 1", b"\n# caf\xe9\nseed: 1\n"])
def test_a_short_windows_file_is_not_taken_for_utf_16(content):
    assert load(content).seed == 1


def test_a_comment_does_not_decide_the_encoding():
    assert load("# -*- coding: cp1252 -*-\nstart_from: é".encode()).start_from == "é"


@pytest.mark.parametrize(
    "section", ["{net_arch:[64]}", "{net_arch :[64]}", "{n_epochs: 1, # few\n  net_arch:[64]}"]
)
def test_a_bracket_may_follow_a_colon_at_once(section):
    config = load(f'start_from: "runs/a,b:[1]"\nppo: {section}')
    assert (config.ppo.net_arch, config.start_from) == ((64,), "runs/a,b:[1]")


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", codecs.BOM_UTF8])
def test_an_empty_file_is_the_defaults(text):
    assert load(text) == Config()


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("seed: 1\nseed: 2", 2, "repeated from line 1"),
        ("env:\n\trules: malice", 2, "tab"),
        ("ppo:\n  learning_rate: 0,001", 2, "comma"),
        ("ppo:\n  learning_rate: '0,001'", 2, "comma"),
        ("\nppo: {learning_rate: 0,001}", 2, "comma"),
        ("ppo: {net_arch: [1,024]}", 1, "comma"),
        ("ppo:\n  gamma: 1\n  lerning_rate: 1", 3, "did you mean 'learning_rate'"),
        ("\nlearning_rate: 1", 2, "ppo.learning_rate"),
        ("env:\n  rules:\n    payof_size: 3", 3, "did you mean 'payoff_size'"),
        ("env:\n  rules: malise", 2, "did you mean 'malice'"),
        ("env:\n  opponent:\n    greedy: -1", 3, "weight"),
        ("env: {opponent: {greedy: 0}}", 1, "above 0"),
        ("evaluation: {opponents: [self]}", 1, "only in env.opponent"),
        ("\ntotal_steps: 500.000", 2, "write 500_000 or 500"),
        ("ppo: {net_arch: ['1.000']}", 1, "dot is ambiguous"),
        ("ppo:\n  n_timesteps: 1", 2, "did you mean total_steps, at the top level"),
        ("seed: true", 1, "not a switch"),
        ("seed:", 1, "missing"),
        ("seed: 1.5", 1, "integer"),
        ("seed: 12345678901234567.0", 1, "in full"),
        ("ppo: {gamma: .nan}", 1, "number"),
        ("ppo: {learning_rate: 1e999}", 1, "finite"),
        ("ppo: {n_envs: 1e5, n_steps: 1e5}", 1, "n_envs × n_steps"),
        ("evaluation: {games: 101}", 1, "multiple of 2"),
        ("env: malice", 1, "section"),
        ("td: {trace_decay: 0.123}", 1, "algorithm: td"),
        ("version: 3", 1, "upgrade"),
        ("environment: SpiteMalice-v1", 1, "SpiteMalice-v0"),
        ("seed: 1\n---\nseed: 2", 3, "second document"),
        ("```yaml\nseed: 1\n```", 1, "remove the ```"),
        ("start_from: 010", 1, "in quotes"),
        ("- seed", 1, "key: value"),
        ('start_from: "C:\\Users\\me"', 1, "single quotes"),
        ("seed: !!python/object/apply:print [hello]", 1, "tag"),
        ("env: &env {rules: *env}", 1, "nested"),
        pytest.param("seed: " + "[" * 10_000, 1, "nested", id="deep"),
        pytest.param("#" * (MAX_CHARACTERS + 1), 1, "limit", id="long"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(text, line, cause):
    message = refusal(text)
    assert message.startswith(f"é c.yaml, line {line}: ")
    assert cause in message


@pytest.mark.parametrize(("copies", "cause"), [(9, "aliases expanded"), (1, "nested")])
def test_aliases_count_as_what_they_stand_for(copies, cause):
    levels = (f"x-{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * copies)}]" for n in range(50))
    assert cause in refusal("x-0: &a0 1\n" + "\n".join(levels))


def test_overrides_reach_into_presets_and_missing_sections():
    config = load(
        PLAIN,
        "env.rules.payoff_size=10",
        "env.opponent={greedy: 1, Self: 3}",
        "evaluation.opponents=random",
        "ppo.net_arch=[256,128]",
        "ppo={gamma: 9e-1}",
        "start_from=C:\\my runs\\a #1",
    )
    assert config.env.rules == Rules.parse("malice,payoff_size=10")
    assert config.env.weights == {"greedy": 1, "self": 3}
    assert (
        config.evaluation.opponents == config.resolved().evaluation.final_opponents == ("random",)
    )
    assert config.ppo.net_arch == (256, 128)
    assert (config.ppo.gamma, config.ppo.learning_rate) == (0.9, 3e-4)
    assert config.start_from == "C:\\my runs\\a #1"


def test_python_values_serve_as_overrides_and_the_source_is_left_alone():
    source = {"env": {"seat": 0}}
    config = load_config(source, {"env.rules": Rules(payoff_size=3), "start_from": Path("a")})
    assert (config.env.rules.payoff_size, config.start_from) == (3, "a")
    assert source == {"env": {"seat": 0}}


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("seed", "KEY=VALUE"),
        ("seed.low=1", "not a section"),
        ("ppo..gamma=1", "dotted"),
        ("ppo.gama=1", "override: ppo.gama: unknown key: did you mean 'gamma'"),
        ("pop.gamma=1", "override: pop: unknown key"),
        ("total_steps=1,000", "comma"),
        ("env.rules.payoff_size=99", "override: env.rules.payoff_size"),
    ],
)
def test_a_bad_override_is_named(override, cause):
    assert cause in refusal(PLAIN, override)


@pytest.mark.parametrize("rules", ["standard,payoff_size=5", Rules(payoff_size=5).to_dict()])
def test_a_new_base_keeps_only_the_switches_that_were_changed(rules):
    config = load_config(
        {"env": {"rules": rules}}, ["env.rules.king_as_ace=true", "env.rules.base=malice"]
    )
    assert str(config.env.rules) == "malice,payoff_size=5,king_as_ace=true"


def test_switches_written_as_text_outlive_a_new_base():
    rules = "malice,king_as_ace=true,bonus_kings=false,forced_aces=false,discard_all=false"
    assert load_config(
        {"env": {"rules": rules}}, ["env.rules.base=malice"]
    ).env.rules == Rules.parse(rules)


def test_a_base_under_all_nine_switches_is_refused():
    with pytest.raises(InputError, match=r"env\.rules\.base: this would have no effect"):
        load_config({"env": {"rules": Rules().to_dict() | {"base": "malice"}}})


def test_three_decimals_are_a_fraction_where_one_may_stand():
    assert load("ppo: {gamma: 1.000}\nenv: {opponent: {greedy: 1.500}}").env.weights == {
        "greedy": 1.5
    }


@pytest.mark.parametrize("widths", [range(8, 17, 8), deque([8, 16]), np.array([8, 16])])
def test_any_mapping_or_sequence_serves(widths):
    source = UserDict(ppo=UserDict(net_arch=widths), env={"opponent": deque(["random"])})
    config = load_config(source, UserDict({"seed": np.array(3)}))
    assert (config.ppo.net_arch, config.env.weights, config.seed) == ((8, 16), {"random": 1}, 3)


@pytest.mark.parametrize("name", shipped_configs())
def test_no_shipped_config_has_an_idle_setting(name):
    assert load_config(name).idle_settings() == load_config(name).resolved().idle_settings() == {}


def test_a_config_that_could_not_be_read_back_is_not_written():
    with pytest.raises(InputError, match="could not be read back"):
        dump_config(load_config({"start_from": "x" * MAX_CHARACTERS}))


def test_an_unknown_config_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'ppo-moves-malice'"):
        load_config("ppo_moves_malice")


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_survive_being_resolved(name):
    assert load(dump_config(load_config(name))) == load_config(name)


@pytest.mark.parametrize("spec", ["1e3", "010", "null", "TRUE", "0,5", "a\xa0b", "<<", "a\tb: é"])
def test_names_survive_being_resolved(spec):
    config = load_config({"start_from": spec, "env": {"opponent": {spec: 1}}})
    assert load(dump_config(config)) == config


def test_what_is_written_suits_older_readers_too():
    text = dump_config(load_config({"start_from": "no", "ppo": {"learning_rate": 1e-5}}))
    assert 'start_from: "no"' in text and "learning_rate: 1.0e-05" in text


def test_the_self_play_config_never_meets_greedy():
    config = load_config("ppo-moves-self-play")
    assert set(config.env.weights) == {"self"}
    assert "greedy" not in config.resolved().evaluation.opponents


WORDS = [*Config.model_fields, "rules", "opponent", "opponents", "net_arch", "seat", "base", "<<"]
SCALARS = ["1", "-1", "1e400", "0,5", "malice", "true", "~", "'", '"\\U99999999"', "9" * 5000]
MARKS = [": ", ":\n  ", "\n", "\n  ", "- ", "[", "]", "{", "}", ",", "&a ", "*a ", "? ", "!!int "]
SOUP = st.lists(st.sampled_from(WORDS + SCALARS + MARKS * 3) | st.text(max_size=2)).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS + SCALARS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=5,
)
KEYS = [
    f"{name}.{key}" if isinstance(section, dict) else name
    for name, section in Config().to_dict().items()
    for key in (section if isinstance(section, dict) else [None])
]


def is_refused_or_stable(read):
    try:
        config = read()
    except InputError:
        return True
    return load(dump_config(config)) == config


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(SOUP, st.sampled_from(KEYS))
def test_any_text_is_refused_or_read(text, key):
    assert is_refused_or_stable(lambda: load(text))
    assert is_refused_or_stable(lambda: load(PLAIN, f"{key}={text}"))


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(KEYS), VALUES)
def test_any_value_is_refused_or_read(key, value):
    assert is_refused_or_stable(lambda: load_config({}, {key: value}))
