"""The whole table of secrets against the macro, and what our own messages keep. See also test_error_text.py."""

import pyarrow as pa
import pytest

from etl_audit.db.workspace import Workspace
from etl_audit.errors import AuditError
from support.secrets import CAUSE, HARMLESS, LEAK, secret_messages


@pytest.fixture(scope="module")
def masked():
    def mask(texts):
        workspace.put("said", pa.table({"text": texts}))
        return [text for (text,) in workspace.db.execute("SELECT redact(text) FROM said").fetchall()]

    with Workspace() as workspace:
        yield mask


def test_every_secret_goes_and_its_cause_stays(masked):
    stored = masked(list(secret_messages()))
    assert [text for text in stored if LEAK.search(text) or CAUSE not in text] == []
    assert masked(stored) == stored


def test_other_text_is_left_alone(masked):
    assert masked([*HARMLESS, "", None]) == [*HARMLESS, "", None]


@pytest.mark.parametrize(
    ("logged", "stored"),
    [
        (
            'In Executing "up.exe" "a b" at "D:\\", The process exit code was "2" while the expected was "0".',
            'In Executing "up.exe" "***", The process exit code was "2" while the expected was "0".',
        ),
        ("C:\\etl>up.bat a b  No such host.", "C:\\etl>up.bat ***  No such host."),
        ("GET https://u:p@example.net/a/b?c=d#e: 403", "GET https://***@example.net/a/b?***: 403"),
        ("GET https://h/a?$filter=b eq 3&c=d gave 403, see Q&A", "GET https://h/a?*** gave 403, see Q&A"),
        (
            "https://h/a?b=c timed out, as did https://i/?d&e=f",
            "https://h/a?*** timed out, as did https://i/?***",
        ),
        ("Command '['up.exe', 'a', 'b']' timed out", "Command '['up.exe', ***]' timed out"),
        (
            "在执行“up”“a”时，进程退出代码为“1”，但应为“0”。",
            "在执行“up”“***”时，进程退出代码为“1”，但应为“0”。",
        ),
        ("UPDATE t SET a = 'b', c = 'd' WHERE e = 1", "UPDATE t SET a = *** WHERE e = 1"),
        ("Password=a b;Token=c;Pwd=d e system=UK", "Password=***;Token=***;Pwd=*** system=UK"),
        ("mysql -pa dw Unknown database named dw", "mysql *** Unknown database named dw"),
        ("-Password a;b=c is wrong", "-Password *** is wrong"),
        ("mot de passe abc123 refusé", "mot de passe *** refusé"),
        *(
            (
                f"""File "a.py", line 9, in f{gap}    ftp.login('etl', 'a b'){gap}OSError: no 'c'.""",
                f"""File "a.py", line 9, in f{gap}    ftp.login(***{gap}OSError: no 'c'.""",
            )
            for gap in ("\n", "\r\n", "  ")
        ),
        ("Pass\0word=a, and a\0 NUL", "Password=***, and a NUL"),
    ],
)
def test_what_is_kept(masked, logged, stored):
    assert masked([logged]) == [stored]


def test_a_word_that_is_spelt_like_a_secret_goes_wherever_it_stands(masked):
    words = "Winter2024! Admin@123 Welcome#2024 P@ssw0rd W1nt3rEtl system/Falcon77# yxbE!j0aIKYnL^4F XzpEv365GgAbqR8c"
    keys = ["11K4g2ROoAdgj2tP0dTt/B97Vte0BS7O7zo=", "ab8Q~Kx3zT_u.Wm4hRp-9s", "Xk3zQ9bVw " + "aB" * 16]
    frames = [
        "{}",
        "Option '{}' is not valid.",
        "Got DW01 etl {}.",
        "as etl:{}: refused",
        "value is (7, {})",
        '"{}" failed',
    ]
    logged = [frame.format(word) for frame in frames for word in [*words.split(), *keys]]
    assert masked(logged) == [frame.format("***") for frame in frames for _ in [*words.split(), *keys]]


def test_a_message_cut_anywhere_leaks_no_literal_or_argument(masked):
    whole = [text for text in secret_messages() if text.startswith(("Executing the", "In Executing"))]
    cut = [text[:end] for text in whole for end in range(len(text))]
    assert [text for text in masked(cut) if LEAK.search(text)] == []


@pytest.mark.parametrize(
    "said",
    [
        "postgresql://me:Zq@zq/zq@host/dw is down",
        "DRIVER=x;PWD={Zq;zq zq};UID=a",
        "mssql+pyodbc:///?odbc_connect=UID%3Da;PWD%3DZq",
        "Could not convert string 'sqlcmd -P Zq' to INT32",
    ],
)
def test_our_own_messages_hold_no_secret(said):
    assert not LEAK.search(str(AuditError(said)))


@pytest.mark.parametrize(
    "advice",
    [
        "Write it like mssql+pyodbc://HOST/DATABASE?driver=ODBC+Driver+18+for+SQL+Server",
        "Write it like mailtos://USER:PASSWORD@HOST?to=ADDRESS",
        "Run etl-audit why --phase 'Staging' --package Load",
    ],
)
def test_our_own_advice_stays_readable(advice):
    assert str(AuditError(advice)) == advice
