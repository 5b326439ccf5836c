"""Keeps secrets out of everything that is shown or stored.

Log text goes through the SQL macro ``redact``, which keeps only the safe parts of ``commands``, ``statements`` and
``urls``, and applies ``patterns`` and ``lookalikes`` to the rest. Our own messages go through the function here, which
applies only ``patterns``: their advice holds commands, URLs and ids to be read.
"""

import re

from etl_audit.redact import commands, lookalikes, patterns, statements, urls
from etl_audit.redact.rule import MARK, MASK, Form, Rule, any_of

_RULES = commands.RULES | statements.RULES | urls.RULES | patterns.RULES
_MAY_HOLD_SECRET = any_of([*_RULES.values(), Rule(Form("", lookalikes.SIGN))])
# In the last search: a name or a shape knows better where its secret ends, and must not be masked before it is used.
_RULES["command_line"] = Rule(*_RULES["command_line"].forms, lookalikes.FORM)
# What macros.sql reads with getvariable().
SQL_VARIABLES = {
    "may_hold_secret": _MAY_HOLD_SECRET,
    "mask_patterns": {name: rule.pattern for name, rule in _RULES.items()},
    "mask_replacements": {name: rule.replacement for name, rule in _RULES.items()},
}

_known_secrets: set[str] = set()


def remember_secret(secret: str | None) -> None:
    """Mask this value wherever a driver or library later repeats it."""
    # Masking a very short one would garble ordinary words, and so give it away.
    if secret and len(secret) >= 4:
        _known_secrets.add(secret)


def redact(text: str) -> str:
    for secret in sorted(_known_secrets, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MASK, text)
    for rule in patterns.RULES.values():
        text = re.sub(rule.pattern, rule.replacement, text, flags=re.ASCII)
    return text.replace(MARK, "")
