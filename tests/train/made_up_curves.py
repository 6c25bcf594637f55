"""Curves that need no training, and the text of their pictures."""

from xml.etree import ElementTree

from spite_train.config.loading import load_config
from spite_train.run.curve_table import Curve
from spite_train.run.metrics import AGAINST_EACH


def texts_in(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def made_up(steps=(0, 100), **overrides):
    config = load_config({"algorithm": "td"}, overrides).resolved()
    shares = {f"{x}/{spec}": 0.5 for x in AGAINST_EACH for spec in config.evaluation.opponents}
    rows = [{"step": step, "seconds": 1.5, "win_rate": 0.5, **shares} for step in steps]
    return Curve("mine", config, {spec: spec for spec in config.opponent_specs}, rows)
