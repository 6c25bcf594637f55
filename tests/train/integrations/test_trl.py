"""The graded turns in `datasets`, and the GRPO example on a tiny model that is made here."""

import runpy

import pytest

from paths import ROOT
from spite_agents import graded_turns

pytest.importorskip("trl")
datasets, transformers = map(pytest.importorskip, ["datasets", "transformers"])


def test_the_turns_go_into_a_dataset_and_come_back(tmp_path):
    turns = graded_turns(5, rules="skipbo")
    datasets.Dataset.from_list(turns).to_parquet(tmp_path / "turns.parquet")
    stored = datasets.Dataset.from_parquet(str(tmp_path / "turns.parquet"), cache_dir=tmp_path)
    assert stored.to_list() == turns
    assert turns.reward(stored["best_reply"], stored["position"]) == [1] * 5


def test_the_example_trains(tmp_path, monkeypatch, capsys):
    tokenizer = transformers.ByT5Tokenizer()
    tokenizer.chat_template = "{% for each in messages %}{{ each.content[-40:] }} {% endfor %}"
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_attention_heads=2, **sizes)
    for part in tokenizer, transformers.LlamaForCausalLM(config):
        part.save_pretrained(tmp_path / "tiny")
    words = ["--model", tmp_path / "tiny", "--out", tmp_path / "out", "--test-turns", 2]
    monkeypatch.setattr("sys.argv", ["", *map(str, words), "--imitate", "1", "--steps", "1"])
    runpy.run_path(str(ROOT / "examples/grpo_language_model.py"), run_name="__main__")
    assert "after GRPO: 0 of 2 replies are legal" in capsys.readouterr().out
    assert (tmp_path / "out/model.safetensors").is_file()
