"""Command lines in log text. The program is kept, and the words about its exit code."""

from etl_audit.redact.rule import MARK, Form, Rule, either
from etl_audit.redact.values import CLOSES, NEW_SENTENCE, OPENS, PIECE, PROSE_RESUMES, SPACE, VERB

_SCRIPT = r"\.(?:exe|com|bat|cmd|ps1|vbs|k?sh|py|pl|jar)"

# In Executing "program" "arguments" at "folder", The process exit code was "1" while the expected was "0".
_NEXT_QUOTATION = either(CLOSES + SPACE + OPENS, "”“|」「")
_NUMBER = rf"{OPENS}{SPACE}?-?\d+{SPACE}?{CLOSES}"
_WORDS = r"""[^"«»„“”「」/\\=\d-]"""  # a character of prose, in any script
_EXIT_CODE = rf"{CLOSES}{_WORDS}{{8}}{_WORDS}*{_NUMBER}"
_EXPECTED_CODE = rf"{_WORDS}+{_NUMBER}"
_PROCESS_TASK = (
    # Known by its start, it can be cut off anywhere.
    Form(
        either(
            rf"""(?:executing|ausführen von|exécution de|ejecutar|esecuzione di|executar) {OPENS}[^"'»“”]*""",
            _SCRIPT + SPACE + "?",
        )
        + _NEXT_QUOTATION,
        ".*?",
        rf"{_EXIT_CODE}(?:{_EXPECTED_CODE}|{_WORDS}*$)|$",
    ),
    # Of any program and in any language, it is known by its end.
    Form(_NEXT_QUOTATION, r"[^\r\n]*?", _EXIT_CODE + _EXPECTED_CODE),
)
# PowerShell repeats the line that failed, and so does the Agent for it.
_FIRST_WORD = r" *[\w$.:\\-]* ?"
_AGENT_SCRIPT_LINE = Form(
    r"(?:corresponding line is|entsprechende Zeile \w+|ligne correspondante est|línea correspondiente es)"
    rf"{SPACE}?:? {OPENS}{_FIRST_WORD}",
    ".*?",
    rf"{CLOSES}\. +(?:Correct|Korrigieren|Corrigez|Corrija)|$",
)
_SCRIPT_LINE = Form(
    rf"(?:char|Zeichen|caractère|carácter) ?: ?\d+\s+\+ {_FIRST_WORD}", ".*?", r"\s+\+ +(?:~|Category)|$"
)
# Python gives a command as a list or tuple: ['up.exe', 'a', PosixPath('b'), 3].
_STRING = either(r"'(?:\\.?|[^'\\])*(?:'|$)", r'"(?:\\.?|[^"\\])*(?:"|$)')
_ITEM = either(_STRING, rf"\w+\({_STRING}\)")
_LIST_OPENS = either(
    r"""\b(?:command|cmd|args|running|executing)["']?[ :=]+["']?\[""",
    r"(?:\bcommand '|\bsubprocess\.\w+\()[\[(]",  # Elsewhere a tuple is more often a driver's error.
)
_ARGUMENT_LIST = Form(
    rf"{_LIST_OPENS}{_ITEM}, ?",
    rf"""(?:{_ITEM}|[^'"\])\r\n])+""",
)

# The Agent writes a line break as two spaces, and an empty %1 leaves two in a command. So such a gap is marked as a
# line break only where what follows reads like a program's output.
_PROMPT = r"""[a-z]:\\(?:[^<>:*?"|\r\n]*[^<>:*?"|\s=-])?>"""
_TELLING_WORD = (
    either(
        VERB,
        "the|an|to|of|for|from|no|unable|invalid|unknown|bad|missing|fatal|timeout|warning|aborted|traceback",
    )
    + r"[\s\x00.,:!]"
)
_LETTERS = r"[a-z\x80-\xff][a-z\x80-\xff'-]*\x00?"
_PLAIN_WORD = either(_LETTERS, r"\d{1,5}", r"\(\w+\)", r"\*\*\*")
_OUTPUT = either(
    _PROMPT,
    r"\[?[a-z][\w.*\x00-]+(?:\]| ?:| =) ",  # psql: , ORA-01017: , [ERROR] , SQLState =
    r"\[[a-z ]+\]\[|\d{4}-\d\d-\d\d[ T]\d\d:",  # a driver's name, or a logger's time
    rf"(?:'[^']*' |\d{{1,5}} (?:\S+ )?|{_LETTERS} )?{_TELLING_WORD}",
    # A sentence, with nothing like a password in it before it ends or gives itself away.
    rf"(?:\d{{3}} )?(?-i:[A-Z]){_LETTERS}(?:,? {_PLAIN_WORD})+?(?:[.:!](?:\s|$)|  |[\r\n]|$| '| {_TELLING_WORD})",
    r"[^\x00-\xff]{2}",  # another script
)
_LINE_BREAK = Form(" ", "", rf" +\x00?{_OUTPUT}")
_COMMAND_ENDS = either(PROSE_RESUMES, r"""["')\]]* \x00 """)

_PROGRAM = r"""(?:"[^"\r\n]+"|[^\s"'\[\]=]+)\x00?"""
_TOOLS = (
    r"\b(?:pmcmd|pmrep|infacmd|dtexec|dtutil|[io]sql|sqlcmd|sqlpackage|sqlplus|sqlldr|expdp|impdp"
    r"|mysql|mysqldump|psql|snowsql"
    r"|curl|wget|gpg|psftp|pscp|plink|sshpass|winscp|azcopy|powershell|pwsh|schtasks|psexec|cmdkey|redis-cli"
    r"|ldapsearch|openssl|keytool|lftp|smbclient|beeline|unzip|7za?|rar)"
)
_AN_OPTION = r"(?:--?\x00?[a-z]|/\x00?[a-z]+[ :=])"
# They end at the end of the line, or where the message goes on. A colon after a drive or before a mask ends nothing.
_ARGUMENTS = rf"(?:\w: \*| [a-z]: |{PIECE})*?"
_QUOTED_WORDS = either(r'"[^"]*"', r"'[^']*'")
_FIRST_ARGUMENT = either(_QUOTED_WORDS, r"[a-z]: ", r"\x00?[^\s\x00]")
_COMMAND_LINES = (
    Form(
        either(
            _PROMPT + _PROGRAM,
            rf"\bPS [a-z]+:\\[^>\r\n]*> {_PROGRAM}",
            rf"""\bcommand(?: line)?:? ?(?:\[ ?|["']){_PROGRAM}""",
            rf"{_LIST_OPENS}'[^\s']*{_SCRIPT}",  # a list of one, for a shell
            rf"""\b(?:command(?: line)?|cmd|executing|running)(?: ?[:=] +"?| +)[^\s"]*{_SCRIPT}"?""",
            r"""\b(?:shell command|command(?: line)?):? (?:[a-z]:)?\S*[/\\]\w\S*""",
            rf"\bcommand \[[^\]]*\],? with value \[{_PROGRAM}",  # Informatica's command task
            rf"(?:^|\n)\++ [^\s~]+| \++ \S+{_SCRIPT}",  # a shell's trace
            rf"\b(?:(?:ba|k)?sh|perl|python3?) +\S+{_SCRIPT}",
            r"\bnet(?:\.exe)? +user?",
        )
        + " +",
        _FIRST_ARGUMENT + _ARGUMENTS,
        _COMMAND_ENDS,
    ),
    # With nothing to announce it, a command is known by its first arguments.
    Form(
        rf"""(?:{_TOOLS}|{_SCRIPT})["']? +""",
        either(
            _AN_OPTION,
            r"(?:start|stop|abort|get|connect|wait|ping|enc\b)\w* +-",
            r"[aextu] +(?:\S+\.(?:zip|7z)|-)",
        )
        + _ARGUMENTS,
        either(_COMMAND_ENDS, NEW_SENTENCE),
    ),
    Form(r"\bwith (?:the )?arg(?:ument)?s:? ", _QUOTED_WORDS),
    Form(
        r"""\bbcp(?:\.exe)?["']? +""",
        rf"""(?:"[^"]*"|[^\s*\x00]+) +(?:in|out|queryout) {_ARGUMENTS}""",
        _COMMAND_ENDS,
    ),
)

RULES = {
    "quoted_command": Rule(*_PROCESS_TASK, _AGENT_SCRIPT_LINE, _SCRIPT_LINE, _ARGUMENT_LIST),
    "line_break": Rule(_LINE_BREAK, put=MARK),
    "command_line": Rule(*_COMMAND_LINES),
}
