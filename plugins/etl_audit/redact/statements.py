"""SQL and Python statements in log text. What comes before the first string literal is kept."""

from etl_audit.redact.rule import Form, Rule, either
from etl_audit.redact.values import OPENS, QUERY_ENDS, VERB

_STATEMENT_STARTS = either(
    r"\b(?:select|insert\s+into|update\s+(?:\S+\s+){1,3}?set|delete\s+from|merge|exec|[sx]p_\w+|bulk\s+insert)\b",
    r"\b(?:declare\s+@|set\s+@|(?:execute|call)\s+\w*[._(]|open(?:rowset|datasource|query)\b)",
    r"\b(?:create|alter|backup|restore|open)\s+(?:login|user|role|database|master|symmetric|cert|cred|external|proc)",
    r"\b(?-i:EXECUTE|PRINT|RAISERROR|THROW|COPY|BEGIN|CREATE|ALTER|BACKUP|RESTORE|VALUES|WHERE)\b",
)
_LEADS_TO_LITERAL = either(
    r"[=(,;+|<>]\s*",
    r"\b(?:i?like|between|and|then|else|when|as|select|(?-i:[A-Z]{2,}))\s+",
)
_CLOSED_LITERAL = r"[NE]?'[^']*'"

# An Execute SQL task says where its statement ends, so all from the first quote on can go, whatever it quotes.
_SQL_TASK = Form(
    r"(?:Executing the query|Ausführen der Abfrage|exécution de la requête|ejecutar la consulta"
    rf"""|esecuzione della query|execução da consulta) {OPENS}[^"'»“”]*?""",
    # Not the quote that closes the statement.
    either(r"N?'(?:[^:]|:\S|$)", r""""[.,;:]*[^\s.,;:]|" [^":]*"[",]""", r"\$\$") + ".*?",
    f"{QUERY_ENDS}|$",
)
# Others, such as pandas, put a statement in single quotes and leave its own as they are. The odd one out ends it.
_IN_SINGLE_QUOTES = Form(
    rf"(?:\bon sql '|'\s*{_STATEMENT_STARTS})[^']*?{_LEADS_TO_LITERAL}",
    rf"{_CLOSED_LITERAL}(?:{_LEADS_TO_LITERAL}{_CLOSED_LITERAL}|{_CLOSED_LITERAL}|[^'])*?",
    rf"'(?:[:.]\s+[^'\s]| {VERB}\b)",
)

_PROCEDURE_CALL = r"""\b(?:exec\s+[^\s']+|(?-i:EXECUTE)\s+[^\s']+|execute\s+[^\s']*[._][^\s']*)\s+"""
# Double quotes hold a name, except around a procedure's argument.
_PARAMETER = r"(?:@\w+\s*=\s*)?"
_DOUBLE_QUOTED = r'"[^\s"][^"]*(?:"|$)'
_ARGUMENT = _PARAMETER + either(rf"(?:{_CLOSED_LITERAL})+", _DOUBLE_QUOTED, r"N?'[^']*$", r"[\w@.?-]+")
_DOUBLE_QUOTED_ARGUMENT = Form(
    _PROCEDURE_CALL, rf"(?:{_ARGUMENT}\s*,\s*)*{_PARAMETER}{_DOUBLE_QUOTED}(?:\s*,\s*{_ARGUMENT})*"
)

# Elsewhere, prose is told from SQL by its punctuation, and a literal from a quoted name by what leads to it.
_SQL = r"""(?:[^'":.]|[:.][^\s'"]|\.?"[^\s"']+"|\w\w'\w)*?"""
_LITERAL = r"""(?:[NE]?'[^']*?(?:'|\.\.\."|$))+"""
_STATEMENT = Form(
    either(
        rf"{_STATEMENT_STARTS}{_SQL}{_LEADS_TO_LITERAL}",
        r"\b(?:select|exec|[sx]p_\w+|(?-i:EXECUTE|PRINT))\s+",
        _PROCEDURE_CALL,
    ),
    rf"{_LITERAL}(?:{_SQL}{_LEADS_TO_LITERAL}{_LITERAL})*",
)
# SQL Server repeats all that follows an unclosed quote.
_UNCLOSED = Form("quotation mark (?:after|before) the character string '", ".*?", r"""'\.(?:["\s]|$)|$""")
# SQLAlchemy lists a statement's values, and Informatica those of its parameter file.
_BOUND_VALUES = Form(r"\[parameters: ", ".*?", r"[)}\]]\]|$")
_OVERRIDE = Form(r"\boverride value \[", r"[^\r\n]*?", r"\] for [a-z /-]*(?:parameter|variable)|[\r\n]|$")
# Python's traceback repeats each line of code. The Agent writes a line break as two spaces.
_PYTHON_LINE = Form(r"""", line \d+, in [\w<>]+(?:\r?\n|  )    (?: ?[^\s"'])*? ?""", r"""["'](?: ?\S)*""")

RULES = {
    "quoted_statement": Rule(_SQL_TASK, _IN_SINGLE_QUOTES, _DOUBLE_QUOTED_ARGUMENT),
    "statement": Rule(_STATEMENT, _UNCLOSED, _BOUND_VALUES, _OVERRIDE, _PYTHON_LINE),
}
