"""A word that is spelt like a password or key, and unlike a name, wherever it stands.

Every sign of one needs both letter cases. So hashes, GUIDs, HRESULTs and names in one case never count.
"""

from etl_audit.redact.rule import Form, either

_RUN = r"[A-Za-z\d!#$%^&*@?+~]*"

# Names are made of words and acronyms. Each of these is rare in them, and common in what is drawn at random.
_ODDITY = either(
    # A word of two consonants, but for the likes of Db, Pk and Tx; or one that nobody could say.
    r"(?:[BCGHJ-NQRSV-Z][b-df-hj-np-tv-xz]|[DFPT][cdfghjlmnpqrsvwz]|[AEIOU][aehjoqwyz])[A-Z\d]",
    r"[JQXZ][bcdfghjknpqvwxz]|[a-z][jqz][A-Z]",
    # Small letters after an acronym or a number, but for the v of a version.
    r"[A-Z]{2}[a-uw-z][a-z]?\d|[A-Z]{2}[a-rtuw-z][A-Z]|[A-Z]\d+[a-uw-z]|\d[a-z]+[A-Z]",
)
# Not as in @name, #temp, HOST$, table@link or %20.
_SYMBOL = r"[A-Za-z\d](?:[!^*#&]|[$%][A-Za-z]|[$%@][!#$%^&*@])"
_RANDOM = either(_ODDITY + _RUN + either(_ODDITY, _SYMBOL), _SYMBOL + _RUN + _ODDITY)
# People take a word, and add digits and a symbol, or put those in the place of letters.
_CHOSEN = either(
    r"[A-Z][a-z]{2,}(?:\d{2,}[!#^&*@]|[!$^&@]\d\d|[#%*](?:123|20\d\d)\b|123\$)",
    r"[A-Z][a-z]*(?:0[a-z]|[134@$][a-z]+[0134@$][a-z])",
)

# Every text that FORM changes holds this, which is much quicker to look for.
SIGN = f"(?-i:{either(_RANDOM, _CHOSEN)})"
_WORD = either(
    rf"(?:[A-Za-z\d+~]+[/_.-]+)*{_RUN}{_RANDOM}{_RUN}(?:[/_-]{_RUN}|\.[\w~]{{6}}{_RUN})*=*"
    r"(?:[ :,][A-Za-z\d/+]{24,}=*)*",  # a key after its id
    rf"(?:\w+/)?(?:[A-Z][a-z]*)*{_CHOSEN}{_RUN}",
)
# A part of a path, or a file's name with its ending, does not stand alone.
FORM = Form(r"""^|[\s"'«„“(\[>=:,;|]""", f"(?-i:{_WORD})", r"""\x00?["'»“”)\]<,;|]|[.:]*(?:\s|$)""")
