"""Writes the configuration: a new commented file, or more sources in the user's own text."""

import codecs
import re
import shutil
import textwrap
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from etl_audit.db.explain import explained
from etl_audit.errors import ConfigError

Sources = dict[str, dict[str, Any]]

_COMMENTS = {
    "timezone": "of the machine that writes the log",
    "folders": "these look like trials, so their runs are left out",
    "item": "the parameter that tells a generic package's runs apart",
    "batches": "proposed from the newest runs",
    "deadline": "a guess: write when the data is needed",
}
# UTF-16 keeps its byte order, and the mark stays in the text.
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else '"' if re.fullmatch(r"\d+:\d\d|!.*", data) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        is_flat = all(isinstance(each, str) for each in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=is_flat)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)


def write_new(path: Path, sources: Sources | None, timezone: str, holidays: str | None = None) -> None:
    template = files("etl_audit.setup").joinpath("template.yml").read_text(encoding="utf-8")
    head, example, tail = template.split("#--\n")
    if holidays:
        tail = re.sub(r"(?m)^# holidays: \S+ *", f"holidays: {holidays}  ", tail)
    _save(path, head + (_block(sources, 2) if sources else example.replace("{timezone}", timezone)) + tail)


def add_sources(path: Path, sources: Sources) -> None:
    """Only inserts text, so that every comment and setting stays as it was typed."""
    text, encoding = read_text(path)
    # Like the configuration's reader, take a no-break space for a space. Positions stay the same.
    plain = text.replace("\xa0", " ")
    top: Any = yaml.compose(plain, yaml.BaseLoader)
    key, held = next((key, value) for key, value in top.value if key.value.lower() == "sources")
    if held.flow_style:
        place = plain.index("{", held.start_mark.index) + 1
        added = (
            yaml.safe_dump(sources, default_flow_style=True, sort_keys=False, width=10_000).strip()[1:-1]
            + ", "
        )
    else:
        place = _after_the_indented_lines(plain, held.end_mark.index, key.start_mark.column)
        added = ("" if text[place - 1] == "\n" else "\n") + _block(
            sources, held.value[0][0].start_mark.column
        )
    added = added.replace("\n", "\r\n") if "\r\n" in text else added
    _refuse_a_change(path, plain, plain[:place] + added + plain[place:], key.value, sources)
    _save(path, text[:place] + added + text[place:], encoding)


def _after_the_indented_lines(text: str, end: int, margin: int) -> int:
    """Comments at the margin, between the last source and the next setting, belong to that setting."""
    lines = text[:end].splitlines(keepends=True)
    while not lines[-1].strip() or re.match(rf" {{0,{margin}}}#", lines[-1]):
        lines.pop()
    return sum(map(len, lines))


def _refuse_a_change(path: Path, old: str, new: str, key: str, sources: Sources) -> None:
    try:
        before, after = (yaml.load(text, yaml.BaseLoader) for text in (old, new))
        is_intact = all(after[key].pop(name, None) for name in sources) and after == before
    except yaml.YAMLError:
        is_intact = False
    if not is_intact:
        raise ConfigError(
            f"The layout of {path} leaves no place for more sources, so it stays as it is. Name a new file with "
            "--config, and copy from that."
        )


def read_text(path: Path) -> tuple[str, str]:
    """With its encoding."""
    content = path.read_bytes()
    encoding = _ENCODINGS.get(content[:2], "utf-8")
    return content.decode(encoding), encoding


def _block(sources: Sources, indent: int) -> str:
    text = yaml.dump(sources, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    for key, comment in _COMMENTS.items():
        text = re.sub(rf"(?m)^{' ' * (4 if key == 'deadline' else 2)}{key}:.*", rf"\g<0>  # {comment}", text)
    return textwrap.indent(text, " " * indent)


def _save(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Whole or not at all."""
    path = path.resolve()
    partial = path.with_name(f"{path.name}.partial")
    with explained(f"Writing {path}", "Choose a folder that you can write to."):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.touch()
            if path.exists():
                shutil.copymode(path, partial)  # before the text: the user's own may hold a password
            partial.write_bytes(text.encode(encoding))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
