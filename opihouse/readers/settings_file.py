"""Read `study.yml`, and say where and why it is wrong."""

import re
import typing
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from opihouse.errors import BadFileError
from opihouse.readers import limits
from opihouse.readers.names import did_you_mean, quoted
from opihouse.settings import Settings
from opihouse.study import Study

FILE = "study.yml"
MISNAMED = ("study.yaml", "study.yml.txt")
Place = tuple[str | int, ...]


def read_settings(study: Study) -> Settings:
    """The study's settings, which are the defaults where it has no file."""
    path = study.settings_file
    if not path.exists():
        for other in study.root.glob("*"):
            if other.name.lower() in (FILE, *MISNAMED):
                raise BadFileError(
                    other.name, "Settings under this name would be ignored.", f"Rename it to {FILE}."
                )
        return Settings.model_validate({})
    limits.refuse_above(limits.MAX_SETTINGS_BYTES, path.stat().st_size, "bytes", FILE)
    lines: dict[Place, int] = {}
    try:
        loader = yaml.SafeLoader(path.read_bytes())
        root = loader.get_single_node()
        written = _plain(loader, root, (), lines) if root else None
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        remedy = (
            "Save it as UTF-8, with plain spaces in indents and after colons, "
            "and quotes around text that starts with { or %."
        )
        raise BadFileError(
            FILE, f"It is not valid YAML: {problem}.", remedy, mark and mark.line + 1
        ) from error
    if not isinstance(written, dict | None):
        raise BadFileError(FILE, "It is not a list of settings.", "Write each as `name: value`.", 1)
    try:
        return Settings.model_validate(written or {})
    except ValidationError as error:
        # A misspelt name explains the missing setting that it was meant to be.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise _explained(dict(problem), lines) from error


def _plain(loader: yaml.SafeLoader, node: yaml.Node, place: Place, lines: dict[Place, int]) -> Any:
    """Like `yaml.safe_load`, but notes each line, refuses repeated keys and keeps the case id 007 as text."""
    lines.setdefault(place, node.start_mark.line + 1)
    limits.refuse_above(limits.MAX_SETTINGS_VALUES, len(lines), "or more values", FILE)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(loader, item, (*place, at), lines) for at, item in enumerate(node.value)]
    if isinstance(node, yaml.ScalarNode):
        _compose_accents(node)
        # YAML 1.1 would read 010 as 8, 1:30 as 90 and 2024-13-01 as an error.
        if node.tag.endswith(":timestamp") or re.fullmatch(r"[-+]?(0\d+|\d+:[\d:.]+)", node.value):
            return node.value
        try:
            return loader.construct_object(node)
        except (ValueError, KeyError):
            return node.value
    seen = set()
    for key, _ in node.value:
        if not isinstance(key, yaml.ScalarNode):
            cause = "Text that starts with { needs quotes around it."
            raise BadFileError(FILE, cause, "Add them.", key.start_mark.line + 1)
        _compose_accents(key)
        if key.value in seen:
            cause = f"{_dotted((*place, key.value))} is set twice."
            raise BadFileError(FILE, cause, "Merge the two.", key.start_mark.line + 1)
        seen.add(key.value)
    loader.flatten_mapping(typing.cast(yaml.MappingNode, node))
    found = {}
    for key, value in node.value:
        lines[(*place, key.value)] = key.start_mark.line + 1
        found[key.value] = _plain(loader, value, (*place, key.value), lines)
    if place == ("metrics",):  # where a name by itself makes a column a metric
        return found
    # A heading whose settings are all commented out says nothing.
    empty = {key.value for key, value in node.value if value.value == "" and value.tag.endswith(":null")}
    return {key: value for key, value in found.items() if key not in empty}


def _compose_accents(node: yaml.ScalarNode) -> None:
    """As in tables: a name pasted from a Mac's file list holds é as two characters."""
    node.value = unicodedata.normalize("NFC", node.value)


def _dotted(place: Sequence[str | int]) -> str:
    return ".".join(map(str, place))


def sections_in(annotation: Any) -> list[type[BaseModel]]:
    """The sections that a setting's type holds, such as the values of a dict."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [section for part in typing.get_args(annotation) for section in sections_in(part)]


def _every_setting(section: type[BaseModel] = Settings, place: Place = ()) -> Iterator[Place]:
    """The place of every setting, with * for a name or position that the user chooses."""
    for name, about in section.model_fields.items():
        yield (*place, name)
        chosen = ("*",) if typing.get_origin(about.annotation) in (dict, list, tuple) else ()
        for inner in sections_in(about.annotation):
            yield from _every_setting(inner, (*place, name, *chosen))


def _explained(problem: dict[str, Any], lines: dict[Place, int]) -> BadFileError:
    place = problem["loc"]
    # Pydantic adds steps of its own, such as the member of a union that it tried.
    written = next(place[:depth] for depth in range(len(place), -1, -1) if place[:depth] in lines)
    if problem["type"] == "extra_forbidden":
        *parent, name = place
        known = list(_every_setting())
        beside = [
            str(each[-1])
            for each in known
            if len(each) == len(place) and all(a in (b, "*") for a, b in zip(each, parent, strict=False))
        ]
        elsewhere = [_dotted(each) for each in known if each[-1] == name]
        hint = (
            f"Check its indentation: there is {' and '.join(elsewhere)}. "
            if elsewhere
            else did_you_mean(str(name), beside)
        )
        cause, remedy = (
            f"There is no setting {_dotted(place)}.",
            f"{hint}The settings here are {', '.join(beside)}.",
        )
    elif problem["type"] == "missing" and isinstance(place[-1], str):
        cause, remedy = f"{_dotted(place)} is missing.", "Add it."
    else:
        why = problem["msg"].removeprefix("Value error, ").replace("Input", "it").replace("Tuple", "it")
        why = {
            "model_type": "it should hold settings, indented below it",
            "missing": "its list is too short",
        }.get(problem["type"], why)
        value = "" if isinstance(problem["input"], dict | list) else f" is {quoted(problem['input'])}, which"
        cause, remedy = (
            f"{_dotted(written) or 'The file'}{value} cannot be used: {why.rstrip('.')}.",
            "Correct it.",
        )
    return BadFileError(FILE, cause, remedy, lines[written])
