"""Reads an experiment file, and says plainly what is wrong with it."""

import dataclasses
import difflib
import math
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from estimator.network import NetworkSettings
from rig.errors import UserError
from rig.experiment.model import Experiment, ImportedTracks
from rig.limits import SETTINGS_MB, require_small


def load_experiment(file: Path) -> Experiment:
    """Paths in the result are absolute; in the file they count from its own folder."""
    try:
        require_small(file, SETTINGS_MB)
        table = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise UserError(
            f"{file} can't be read: {error.strerror}. `shoalrig init` writes an experiment."
        ) from None
    except UnicodeError:
        raise UserError(f"{file} isn't UTF-8 text. Save it again with the encoding UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(
            f'{file} isn\'t valid TOML: {error}. Text needs "quotes", and a path / not \\.'
        ) from None

    try:
        _tidy(table, file.resolve().parent)
        if complaints := list(_unknown_keys(table, inspect.type_info(Experiment), "")):
            raise UserError(f"{file}: {' '.join(complaints)}")
        experiment = msgspec.convert(table, Experiment)
    except (msgspec.ValidationError, ValueError) as error:
        raise UserError(f"{file}: {_reworded(str(error))}.") from None
    if experiment.protocol is None:
        raise UserError(f"{file} has no [protocol].")
    if isinstance(experiment.camera, ImportedTracks):
        raise UserError(f'{file}: a trial needs a camera, and kind = "import" is none.')
    return experiment


def _tidy(table: dict[str, Any], folder: Path) -> None:
    """Spell out what people may write briefly. Values of a wrong type are left for the model to refuse."""

    def section(name: str) -> dict[str, Any]:
        return table[name] if isinstance(table.get(name), dict) else {}

    for part, key in (*(("subjects", key) for key in ("group", "day", "trial")), ("camera", "serial")):
        if type(section(part).get(key)) in (int, date):
            table[part][key] = str(table[part][key])
    if isinstance(preset := section("estimator").get("preset"), str):
        del table["estimator"]["preset"]
        table["estimator"] = dataclasses.asdict(NetworkSettings.preset(preset)) | table["estimator"]
    if section("estimator").get("jump_factor") == math.inf:  # a session's JSON has no infinity
        table["estimator"]["jump_factor"] = 1e30

    paths = [(section("camera"), "path"), (section("tracking"), "weights"), (section("tank"), "chessboard")]
    with suppress(TypeError, AttributeError):
        for condition in section("protocol").get("conditions", []):
            paths += [
                (condition, "yoked_to"),
                *[(condition, "policy")] * (".py:" in condition.get("policy", "")),
            ]
    for holder, key in paths:
        if isinstance(holder, dict) and isinstance(holder.get(key), str):
            if re.search(r"[\0-\x1f]", holder[key]):  # "C:\new\tank" holds a line break and a tab
                raise ValueError(f"{key} = {holder[key]!r} is no path. Write a path with / and not with \\")
            holder[key] = str(folder / os.path.expanduser(holder[key]))  # noqa: PTH111 (Path's raises)


def _unknown_keys(value: Any, kind: inspect.Type, where: str) -> Iterator[str]:
    """A misspelt key would silently get its default. msgspec can refuse one, but can't suggest another."""
    if isinstance(kind, inspect.UnionType):
        for option in kind.types:
            yield from _unknown_keys(value, option, where)
    elif isinstance(kind, inspect.VarTupleType) and isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _unknown_keys(item, kind.item_type, f"{where} number {number}")
    elif isinstance(kind, inspect.StructType | inspect.DataclassType) and isinstance(value, dict):
        fields = {field.name: field.type for field in kind.fields}
        if tag := getattr(kind, "tag", None):
            if value.get("kind") != tag:
                return
            value = {key: item for key, item in value.items() if key != "kind"}
        for key, item in value.items():
            if key in fields:
                yield from _unknown_keys(item, fields[key], f"{where}.{key}".lstrip("."))
            else:
                near = difflib.get_close_matches(key.lower(), fields, 1, 0.5)
                advice = f"Did you mean `{near[0]}`?" if near else f"The keys there are {', '.join(fields)}."
                yield f"Unknown key `{key}` {f'in {where}' if where else 'at the top'}. {advice}"


def _reworded(complaint: str) -> str:
    """msgspec's message, with its place written as a person counts."""
    what, _, where = complaint.partition(" - at `$.")
    where = re.sub(r"\[(\d+)\]", lambda index: f" number {int(index[1]) + 1} ", where.rstrip("`"))
    if where == "camera.kind" or "`kind`" in what:
        return 'camera.kind must be "virtual", "opencv", "basler" or "file"'
    what = what.replace("Object missing required field", "missing key").replace(" | null", "")
    return f"in {where.replace(' .', ', ').strip()}: {what}" if where else what
