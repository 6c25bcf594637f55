"""MkDocs hooks: pages from the project's root, and reference tables from the code.

A line such as `<!-- features moves -->`, `<!-- keys ppo -->` or `<!-- help eval -->` is replaced by
what the function of that name in `GENERATORS` gives.
"""

import ast
import contextlib
import inspect
import io
import itertools
import json
import os
import re
from pathlib import Path
from unittest.mock import patch

import spite_cli
from spite_agents import ENDINGS
from spite_env import ENCODINGS, Rules
from spite_env.encodings import state_layout
from spite_train.algorithms.catalog import Config

ROOT = Path(__file__).parents[1]
# The site's name for each file that lies outside docs/.
FROM_ROOT = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CITATION.cff": "citation.txt",
    "LICENSE": "licence.txt",
}


def on_files(files, config):
    from mkdocs.structure.files import File  # The tests use this module without MkDocs.

    for source, name in FROM_ROOT.items():
        text = (ROOT / source).read_text(encoding="utf-8")
        files.append(File.generated(config, name, content=text.replace("](docs/", "](")))
    return files


def on_page_markdown(markdown, **_):
    for source, name in FROM_ROOT.items():
        markdown = re.sub(rf"\]\((\.\./)?{re.escape(source)}", f"]({name}", markdown)
    return re.sub(
        rf"^<!-- ({'|'.join(GENERATORS)}) ?(\w*) -->$",
        lambda line: GENERATORS[line[1]](line[2]),
        markdown,
        flags=re.MULTILINE,
    )


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def feature_table(name, players=2):
    """An encoding's features, or those that a third seat adds, less those listed already."""
    named, rules = {**ENCODINGS, ENDINGS.name: ENDINGS}, Rules(players=players)
    table_of = {key: each.for_rules(rules).features for key, each in named.items()}
    table_of["state"] = state_layout(players).features()
    listed = table_of.get({"state": "tensor", "moves": "relative"}.get(name), {})
    features = {
        key: each
        for key, each in table_of[name].items()
        if players == 2 or key.startswith("rival_") or "seat_2_" in key
    }
    rows = [
        [
            f"`{key}`",
            f"{each.at.start}:{each.at.stop}",
            " × ".join(map(str, each.shape)) or "1",
            f"{each.low} to {each.high}".replace("-", "−"),
            each.meaning,
        ]
        for key, each in features.items()
        if key not in listed or each.part == "moves"
    ]
    return table(["feature", "at", "shape", "values", "meaning"], rows)


def key_table(section):
    """The keys of one section of a config, or of its top level."""
    settings = getattr(Config(), section) if section else Config()
    defaults, rows = settings.model_dump(mode="json"), []
    for key, value in settings:
        if not section and hasattr(value, "model_dump"):
            continue
        default = str(value) if isinstance(value, Rules) else defaults.get(key, value)
        is_empty = default in (None, []) or isinstance(default, dict)
        shown = "" if is_empty else f"`{json.dumps(default)}`".replace('"', "")
        rows.append([f"`{key}`", shown, " ".join(meaning_of(type(settings), key).split())])
    return table(["key", "default", "meaning"], rows)


def meaning_of(model, key):
    """The field's description, or the docstring under it, in its class or in a base."""
    if description := model.model_fields[key].description:
        return description
    for owner in model.__mro__:
        if owner.__module__.startswith("spite_train"):
            body = ast.parse(inspect.getsource(owner)).body[0].body
            for statements in itertools.pairwise(body):
                match statements:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(text)) if name == key:
                        return text
    raise LookupError(f"the config key {model.__name__}.{key} has no docstring")


def command_help(command):
    with (
        patch.dict(os.environ, COLUMNS="88", NO_COLOR="1"),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.suppress(SystemExit),
    ):
        spite_cli.main([command, "--help"])
    return f"```text\n{printed.getvalue()}```"


GENERATORS = {"features": feature_table, "keys": key_table, "help": command_help}
GENERATORS["block"] = lambda name: feature_table(name, players=3)
