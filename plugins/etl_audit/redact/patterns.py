"""Secrets that give themselves away in any text, by the name before them or by their own form."""

from etl_audit.redact.rule import MARK, MASK, Form, Rule, either
from etl_audit.redact.values import (
    ENCLOSED,
    NEW_SENTENCE,
    PIECE,
    PRIVATE_KEY,
    PROSE_RESUMES,
    QUERY_ENDS,
    VALUE,
    VERB,
    WORD,
)

# What secrets are called. People choose the first sort, so those can hold spaces.

_WORD_FOR_PASSWORD = either(
    r"pass(?:word|wd|[-_ ]?phrase|code|wort)|pwd|pswd",
    r"kennwort|mot de \x00?passe ?|contraseña|senha|wachtwoord",
)
_PASSWORD = (
    either(_WORD_FOR_PASSWORD, r"(?:\b|_)(?:pass|pw|pin)|(?-i:[a-z]Pass)|\bsecret")
    + r"(?:s|_?(?:hash|text|value|\d+))?"
)
_ALSO_A_DIMENSION = r"(?:account|client|session|app|host|master|storage|license|subscription)"
_KEY = either(
    r"secret|token|credentials?|authorization|cookie|\b(?:sig|auth|sas)|accesssignature|sessionid",
    either(
        _ALSO_A_DIMENSION,
        "api|access|secret|private|shared|functions|encryption|auth|signing|sas|aes|pgp|gpg|ssh",
    )
    + r"(?:[-_]| \x00?)?key",
)
_NAME = either(_PASSWORD, _KEY)
# After a name: `=`, `:`, `:=` or `=>`, and the name's own closing quote. OnPipelineRowsSent has " : " after names.
_IS = either(r"""(?:\\?["'\]]|&quot;)?(?:[ \t]*(?::=|=>?|%3D)|:)""", r"""["'] +:""") + r"[ \t]*"
_OPTION_STARTS = r"""(?:^|[\s"'(\[,])"""
# Between an option and its value, also in a list such as ['-p', 'x'].
_GAP = r"""(?:["'], ?|["']?[ \t]+)"""
_OPTION_NAME = either(_NAME, "key|pass|pw|pat")

# What comes before a secret: an option, or a name.
_OPTION = _OPTION_STARTS + either(
    rf"(?:--?|/)\x00?(?:[\w-]*{_OPTION_NAME}|de(?:c|crypt)?|rp)(?:[:=]|{_GAP})",
    r"""(?:-u|--(?:proxy-)?user)[ =]*["']?[^\s:%,"']+[:%,]""",  # curl -u user:x
    r"[-/]\x00?(?:set|par|parameter|conn\w*) +(?:[^\s;]| \b)+;",  # dtexec, whatever it sets
)
_NAMED = either(
    rf"authorization{_IS}\x00?(?:bearer|basic|digest|ntlm|negotiate|token|sharedkey|apikey|splunk) +",
    _NAME
    + either(
        _IS,
        r"""(?:[\]"\\]|\(\w+\)|\.value|\.properties\[\w+\])+;""",  # SSIS's path to a property
        r"""\x00?["'\]]? (?:has (?:the )?value|value:|(?:is|was) set to) *""",
        rf"""["'],? *\x00?["@]?\w*value{_IS}""",  # name="Password" value="x", also in JSON and T-SQL
    ),
    r"\bbearer +",
    r"\.account\.key\.[\w.]+=",  # Hadoop and Spark
    r"\.logon +\S+?, *",  # Teradata
    r"\bconnect to \S+ user \S+ using +",  # Db2
    r"[?&](?:code|key|signature)=",
    r"identified\s+by\s+(?:values\s+|password\s+)?",
    r"convertto-securestring +(?:-(?:string|asplaintext|force) +)*",
    r"credentials? ?\([^,()]*, *",
    r"(?:userid=|\bconn(?:ect)? +|\b(?:sqlplus|sqlldr|expdp|impdp)(?:\.exe)? +(?:-\w+ +)*)\w+/",
)
# The start of a value that is neither quoted nor masked already.
_UNQUOTED_STARTS = r"""\x00?(?:[^\s\x00"'{\[«“„\\*;N]|N[^'\s]|\\[^"\s]|\*[^*\s])"""
# Keys and tokens whose issuers give them a prefix.
_SELF_EVIDENT = either(
    PRIVATE_KEY,
    r"\b(?-i:eyJ[\w-]+\.[\w-]|gh[opsu]_|github_pat_|glpat-|xox[abprs]-|[rs]k_live_|sk-[\w-]{16}|AIza|dapi[0-9a-f]{4}"
    r"|A[KS]IA[0-9A-Z]{8}|\w+[78]Q~[\w.~-]+)[\w.-]*\w",
)

# Text that only looks as if a secret followed. The mark parts the name from what comes next.
_SENTENCE_STARTS = either(
    VERB,
    r"the|an?|no|unable|access|permission|login|connection|invalid|timeout|value|file|(?:ORA|HTTP|AADSTS)\S*",
)
_NO_VALUE = rf" (?:{VERB}|parameter|option|switch|argument|token|authentication|with)(?:[.,:]? |\.?$)"
_HARMLESS = (
    Form(
        rf"{_NAME}|\.(?:exe|bat|cmd|ps1|k?sh|py)|\bbearer| -p",
        "",
        either(
            r"\]?\s*=\s*(?-i:NULL)\b|\]? = null\b",
            r": (?-i:YES|NO)\)",  # MySQL's "using password"
            rf": +(?:{_SENTENCE_STARTS}[ :]|(?-i:[A-Za-z][a-z]*) (?:the|by|of|not) )",
            _NO_VALUE,
        ),
    ),
    Form(
        either(
            r"(?:unexpected|unrecognized|unknown|illegal|expected|near|next) token",
            r"\bmkdir -|\bMSSQLSvc|\.logon \w+|\bPublicKeyToken|\bbcp copy",
            r"\b(?:abfs|wasb)s?://[\w-]+",  # Azure's container@account
            "(?-i:://USER:PASSWORD)",  # our own advice
        ),
        "",
    ),
    # A warehouse's surrogate key.
    Form(rf"{_ALSO_A_DIMENSION}_?key", "", r"\]? ?[=:] ?-?\d{1,10}[.,;)]?(?:\s|$)"),
    # Options that are not -p with a value.
    Form(rf"{_OPTION_STARTS}-p", "", rf"ass(?:word|phrase){_NO_VALUE}"),
    Form(
        rf"{_OPTION_STARTS}-",
        "",
        r"(?:pass(?:word|wd|phrase|thru)?|pwd?|path|port|par(?:am\w*)?|pack(?:age)?|pro(?:ject|perty|file|xy))[ :=]",
    ),
)

# After a URL's user and a colon: anything but a port.
_NO_PORT = r"""\d*[^\s\d/\\.,;:?)\]"']"""

# In the order in which they apply.
RULES = {
    "harmless": Rule(*_HARMLESS, put=MARK),
    "login": Rule(
        Form(
            "://",
            either(
                r"[^\s/:@]*:[^\s\x00]*", r"""[^\s\x00/?#"]+""", rf"\w+:{_NO_PORT}[^\s\x00]*(?: \S+){{1,3}}?"
            ),
            "@",
        ),
        Form(r"://\w+:", rf"{_NO_PORT}[^\s@]*", "$"),  # cut off
        # Oracle's user/password@service.
        Form(r"jdbc:oracle:\w+:\w+/", r"[^@\r\n]*(?:@[^\s@]*)*?", r"@[^\s@]*(?:\s|$)|[\r\n]|$"),
        Form(r"""(?:^|[\s"'=(\[])\w+/""", r""""[^"]*"|[^\s/]\S*""", r"@[\w/(]"),
    ),
    # -p x and -px. An older release made "-P*** x" of "-Password x", so this rule never writes "-P***".
    "option_p": Rule(
        Form(
            rf"{_OPTION_STARTS}-p",
            either(
                rf"(?:\*\*\*|[a-z]*{_OPTION_NAME}) +(?:{ENCLOSED}|[^\s/-](?:{WORD})?)",
                rf"(?:{_GAP})?{VALUE}",
            ),
        ),
        Form(rf"{_OPTION_STARTS}/p", rf"(?::|{_GAP}){VALUE}"),
        put=f" {MASK}",
    ),
    "option": Rule(
        Form(_OPTION, VALUE),
        Form(r"\bcookie: ", r"[\w.-]+=[^\s;]*(?:; [\w.-]+=[^\s;]*)*"),
        Form(r"\becho +", r""""[^"]*"|'[^']*'|[^\s|]+""", r" *\|"),
    ),
    # A value has ended where the next pair of `a=1;b=2` or `a=1 b=2` starts, or the quotation that it stands in ends.
    "value_ends": Rule(
        Form("; ?", "", r"[a-z][\w.]*(?: \w+){0,3} ?="),
        Form(" ", "", r"[a-z@][\w.]* ?="),
        Form("", "", either(r"&(?-i:[a-z_]{3,})=", r"""["'] failed\b""", QUERY_ENDS)),
        put=MARK,
    ),
    "named_value": Rule(
        # In a connection string, a password runs to the next pair whatever its words are.
        Form(rf"{_PASSWORD} ?= ?", rf"{_UNQUOTED_STARTS}[^\s\x00]*?(?: [^\s\x00]+?){{0,5}}?", r";\x00"),
        # Elsewhere it runs until the message goes on.
        Form(
            _PASSWORD + _IS,
            rf"{_UNQUOTED_STARTS}{PIECE}*?",
            either(PROSE_RESUMES, NEW_SENTENCE, r"""  +(?:\b|['(\[])""", r"[,;]? ?\x00", r" [-/]-?\b"),
        ),
        Form(_NAMED, either(VALUE, rf"\x00{WORD}")),
        # With only a space after the name, the value must be quoted or unlike a word.
        Form(
            rf"(?:{_WORD_FOR_PASSWORD}|\bpass|_(?:key|token|secret))\x00? (?:is |was )?",
            either(ENCLOSED, rf"(?-i:[A-Za-z]+[\d!@#$%^&*]|\d+[A-Za-z]|[A-Z]?[a-z]+[A-Z])(?:{WORD})?"),
        ),
        Form(rf"<[\w:]*{_NAME}(?: [^<>]*[^<>/])?>", r"(?:<!|[^ <])(?:<[^/]|[^<])*"),
        Form("", _SELF_EVIDENT),
    ),
}
