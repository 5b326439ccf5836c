"""Which columns an SSIS log file has, and the patterns that find them in its text.

Neither the text provider nor many exports quote anything, though names hold separators and
messages hold line breaks too. So a record is known by the shapes of its fields, not by counting separators.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.errors import AuditError
from etl_audit.files.delimited import QUOTED, SEPARATORS, find_header
from etl_audit.files.text import MARKS

TEXT_LOG_MARK = "#Fields:"
TEXT_LOG_COLUMNS = [
    "event", "computer", "operator", "source", "sourceid", "executionid",
    "starttime", "endtime", "datacode", "databytes", "message",
]  # fmt: skip
TEXT_LOG_HEADER = f"{TEXT_LOG_MARK} {','.join(TEXT_LOG_COLUMNS)}"
HEADINGS = ("id", *TEXT_LOG_COLUMNS)
REQUIRED = ("event", "source", "sourceid", "executionid", "starttime", "datacode", "message")
WANTED = ("id", "computer", "operator", *REQUIRED)
GUIDS = ("sourceid", "executionid")
MAX_COLUMNS = 100

# Events whose message, if they have one, is never more than a line.
_BRIEF_EVENTS = [
    "PackageStart", "PackageEnd", "OnPreExecute", "OnPostExecute", "OnPreValidate", "OnPostValidate", "OnTaskFailed",
]  # fmt: skip
_EVENTS = [
    *_BRIEF_EVENTS, "OnError", "OnWarning", "OnInformation", "OnProgress", "OnQueryCancel", "OnCustomEvent",
    "OnExecStatusChanged", "OnVariableValueChanged", "Diagnostic", "DiagnosticEx", "OnPipelineRowsSent",
    "OnPipelinePreEndOfRowset", "OnPipelinePostEndOfRowset", "OnPipelinePrePrimeOutput", "OnPipelinePostPrimeOutput",
    "PipelineComponentTime", "PipelineExecutionPlan", "PipelineExecutionTrees", "PipelineInitialization",
    "BufferSizeTuning", "ExecuteSQLExecutingQuery", "ScriptTaskLogEntry",
]  # fmt: skip
_ROWS_WRITTEN = "1074016267"

# Not in mixed case, or a custom ValidationError would end with OnError.
_EVENT = "|".join([*_EVENTS, *map(str.lower, _EVENTS), *map(str.upper, _EVENTS), r"(?i:User:)\w+"])
_GUID = r"\{?[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\}?"
_NUMBER = r"-?\d[\d.]*"
# The shapes of fields, by column. One that is not ticked in SSIS's logging dialog is blank.
_REAL_GUIDS = dict.fromkeys(GUIDS, _GUID)
_ANY_GUIDS = dict.fromkeys(GUIDS, f"{_GUID}|NULL|")


@dataclass(frozen=True)
class Layout:
    columns: list[str]
    separator: str
    header: str | None
    lines_above: int  # titles and the header
    is_text_log: bool  # still being written, and never quoted

    @property
    def known_by_start(self) -> bool:
        """Whether a GUID comes before the message. If none does, a record is known by its last line."""
        return any(name in GUIDS for name in self.columns[: self.columns.index("message")])

    @property
    def wanted(self) -> list[str]:
        return [name for name in self.columns if name in WANTED]

    @property
    def gap(self) -> str:
        return f"\\x{ord(self.separator):02x}"

    def record_sign(self) -> str:
        """Matches a record's first line, or its last one where it is not known by its start.

        It also matches a record with one damaged part, so that this is named, not taken for message text.
        """
        side = self._side
        guids = [name for name in side if name in GUIDS]
        choices = [self._fields(side, _REAL_GUIDS), self._fields(side, self._sure_shapes)]
        if len(guids) == 2 and "datacode" in side:
            choices += [
                self._fields(side, {"id": _NUMBER, "datacode": _NUMBER, guid: _GUID}) for guid in guids
            ]
        if not self.known_by_start:
            return f"{self.gap}(?:{'|'.join(choices)})$"
        if len(guids) == 2:
            choices.append(self._fields(side[: side.index(guids[1]) + 1], {"id": _NUMBER, **_REAL_GUIDS}))
        return f"^(?:{'|'.join(choices)})(?:{self.gap}|$)"

    def boundary_pattern(self) -> str:
        """Matches what record_sign does, and any line that is plainly no message text."""
        choices = [self.record_sign(), f"^[{MARKS}]"]
        if self.known_by_start and "event" in self._side:
            up_to_event = self.columns[: self.columns.index("event") + 1]
            named = self._fields(up_to_event, {"id": _NUMBER, "event": f"(?i:{_EVENT})"})
            choices.append(f"^{named}(?:{self.gap}[^ ]|{self.gap}$)")
        return "|".join(choices)

    def brief_pattern(self) -> str:
        """Matches the first line of a record whose message has no second."""
        brief = f"(?i:(?:User:)?(?:{'|'.join(_BRIEF_EVENTS)}))"
        choices = [
            self._fields(self.columns[:-1], {**_ANY_GUIDS, name: shape})
            for name, shape in (("event", brief), ("datacode", _ROWS_WRITTEN))
        ]
        return f"^(?:{'|'.join(choices)}){self.gap}"

    def head_pattern(self) -> str:
        """Matches all that comes before the message."""
        return self._fields(self._side, self._sure_shapes) + self.gap

    def cut_pattern(self) -> str:
        """Matches a line that lacks some text, or that has something appended to it."""
        return "|".join([*self.appended_patterns(), *self.two_events_patterns(), f"[{MARKS}]"])

    def appended_patterns(self) -> list[str]:
        """Patterns that capture a cut line, and the start of the last header or event appended to it."""
        headers = [f"{TEXT_LOG_MARK} ?event"]
        if self.header and not self.is_text_log:
            headers.append(re.escape(self.header))
        patterns = [f'^(.*[^\\s"].*)({"|".join(headers)})']
        if self.known_by_start and self.columns[0] == "event":
            # Anything but the User: that an event's own name can start with.
            cut, lead = ' *"?(?:[^ "Uu\\n].*|[Uu].{0,3}|[Uu].{5,})', ""
        elif self.known_by_start and self.columns[:2] == ["id", "event"]:
            # Anything but the first digits of the row's own id, however they are grouped.
            cut = f'.*[^\\d\\s\\pP\\pZ].*|(?:\\d+|"\\d+"){self.gap}.*'
            lead = f'\\d"?{self.gap} *"?'
        else:
            return patterns
        rest = self._fields(self._side[self.columns.index("event") + 1 :], self._sure_shapes)
        return [*patterns, f'^({cut})({lead}(?:{_EVENT})"?{self.gap}{rest}{self.gap})']

    def two_events_patterns(self) -> list[str]:
        """What matches a line with the GUIDs and times of two events, and captures all before the second's."""
        if "starttime" not in self._side:
            return []
        first_guid = next(at for at, name in enumerate(self._side) if name in GUIDS)
        ids_and_times = self._fields(self._side[first_guid:], self._sure_shapes | _REAL_GUIDS)
        return [f"({ids_and_times}{self.gap}.*){self.gap}{ids_and_times}.*"]

    def plain_pattern(self) -> str:
        """Matches a record that can simply be split at its first separators."""
        plain = f'[^"{{{self.gap}\\n]*'
        return "^" + "".join(f"(?:{_ANY_GUIDS.get(name, plain)}){self.gap}" for name in self.columns[:-1])

    def record_patterns(self) -> list[str]:
        """Patterns that capture the wanted fields: as proper CSV, then with unquoted separators allowed."""
        return [
            f"^{self._fields(self.columns, guids, loose=loose, capture=True)}$"
            for loose in (False, True)
            for guids in (_REAL_GUIDS, _ANY_GUIDS)
        ]

    @property
    def _side(self) -> list[str]:
        """The columns on that side of the message by which a record is known."""
        at = self.columns.index("message")
        return self.columns[:at] if self.known_by_start else self.columns[at + 1 :]

    @property
    def _sure_shapes(self) -> dict[str, str]:
        """Shapes that no ordinary text has. Where GUIDs are blank, that takes a time."""
        if "starttime" not in self._side:
            return _REAL_GUIDS
        text = f'[^"{self.gap}\\n]'
        time = f"{text}*\\d[-/. ]{text}*\\d{text}*"
        return {**_ANY_GUIDS, "id": _NUMBER, "starttime": time, "datacode": r"-?[\d.]*|NULL"}

    def _fields(
        self, names: Sequence[str], shapes: Mapping[str, str], *, loose: bool = True, capture: bool = False
    ) -> str:
        fields = []
        for name in names:
            if name in shapes:
                pattern = f' *"?(?:{shapes[name]})"? *'
            elif loose and name == "message":
                pattern = "(?s:.*)"
            elif loose and name == "source":
                pattern = f" *{QUOTED} *|[^\\n]*?"
            else:
                pattern = f" *{QUOTED} *|[^{self.gap}\\n]*"
            fields.append(f"(?P<{name}>{pattern})" if capture and name in WANTED else f"(?:{pattern})")
        return self.gap.join(fields)


def find_layout(path: Path, head: list[str]) -> Layout:
    """The layout that a file's first lines show, from its header or else from its first record."""
    if head[0].endswith(TEXT_LOG_HEADER):
        # Its first line is read too, for it may start with one that was cut.
        return Layout(TEXT_LOG_COLUMNS, ",", TEXT_LOG_HEADER, 0, True)
    header = find_header(head, HEADINGS)
    # An event may have been appended to a header that was cut.
    headless = _headless_layout(head[: header.index + 1] if header else head)
    if headless:
        return headless
    if not header or len(header.columns) > MAX_COLUMNS:
        raise AuditError(
            f"{path} is not an SSIS log: it starts with neither the columns of sysssislog nor an event. "
            "Have SSIS log to a text or XML file, or save the table as CSV or .xlsx with its column headers."
        )
    if missing := [name for name in REQUIRED if name not in header.columns]:
        raise AuditError(
            f"{path} has no column {', '.join(missing)}. Export it again with all the columns of sysssislog."
        )
    line = head[header.index]
    # Of two columns with one name, as a join gives, the first counts.
    columns = [name if name not in header.columns[:at] else "" for at, name in enumerate(header.columns)]
    is_text_log = line.startswith(TEXT_LOG_MARK) and header.separator == ","
    return Layout(columns, header.separator, line, header.index + 1, is_text_log)


def _headless_layout(head: list[str]) -> Layout | None:
    if not re.search(r"\d", "".join(head)):  # no event, and the patterns are slow to compile
        return None
    lines = pa.array(head, pa.string())
    found: dict[int, Layout] = {}
    for separator in SEPARATORS:
        for columns in (["id", *TEXT_LOG_COLUMNS], TEXT_LOG_COLUMNS):
            pattern = Layout(columns, separator, None, 0, False).record_sign()
            index = pc.index(pc.match_substring_regex(lines, pattern), True).as_py()
            if index >= 0 and ("id" in columns) == bool(re.match(r'[ "]*-?\d', head[index])):
                is_text_log = "id" not in columns and separator == "," and not head[index].startswith('"')
                found.setdefault(index, Layout(columns, separator, None, 0, is_text_log))
    return found[min(found)] if found else None
