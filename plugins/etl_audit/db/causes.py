"""The known causes of drivers' errors, each with its remedy."""

from dataclasses import dataclass

from etl_audit.errors import AuditError, BriefError, DeniedError, TooSlowError, TransientError


@dataclass(frozen=True)
class Cause:
    """Servers and drivers translate their messages, so words are only for errors that have no telling code."""

    remedy: str
    kind: type[AuditError] = AuditError
    numbers: str = ""  # SQL Server's and Windows' error numbers, Oracle's codes, and the names of errno
    states: str = ""  # SQLSTATEs
    words: str = ""  # a regular expression


INTEGRATED = Cause(
    "Integrated authentication failed. Use the server's full host name and have its SPN registered; "
    "on Linux, get a ticket with kinit or set KRB5_CLIENT_KTNAME to a keytab.",
    numbers="18452 851968 -2146893042 -2146893044 -2146893053",
    words=r"SSPI|kerberos|GSSAPI",
)
LOGIN = Cause(
    "Check the user and password, and the database's name. Where the server takes no SQL logins, "
    "leave user and password out of the URL for integrated authentication.",
    numbers="18456 18470 18486 18487 18488 ORA-01017 ORA-28000 ORA-28001",
    states="28000 28P01",
    words=r"authentication failed|no password supplied|role \S+ does not exist|pg_hba",
)
# A database that is still recovering gives the same number as one that is not there.
NO_DATABASE = Cause(
    "Check the database's name, that it is online, and that the login has a user in it.",
    TransientError,
    numbers="911 916 942 4060 4064",
)
UNREACHABLE = Cause(
    "Check the host and port, and that the server is running.",
    TransientError,
    numbers="10060 10061 11001 20009 DPY-6000 DPY-6005 ORA-12170 ORA-12541",
    words=r"connection (refused|failed|timeout)|could not (connect|translate)|failed to (connect|resolve)|"
    r"unable to connect|timeout expired",
)
DROPPED = Cause(
    "The connection dropped. Load again; nothing is lost.",
    BriefError,
    numbers="233 596 10053 10054 DPY-1001 DPY-4011 DPI-1080 ORA-03113 ORA-03114 ORA-03135",
    states="57P01 57P02",
    words=r"closed the connection|terminating connection|connection (is |was |has been )?(lost|closed|reset|bad)|"
    r"no connection to|could not (send|receive) data",
)
SLOW = Cause(
    "The server was busy. Load again; the source's timeout setting allows longer statements.",
    TooSlowError,
    numbers="8649 DPY-4024 DPI-1067 ORA-01013",
    states="HYT00 57014",
    words=r"statement timeout|^(INTERRUPT Error: )?interrupted",
)

# Of several that match alike, the first wins.
CAUSES = (
    Cause("Install the ODBC driver manager (on Debian: apt-get install libodbc2).", words="libodbc"),
    Cause(
        "Install that ODBC driver, or name an installed one with ?driver=NAME.",
        states="IM002 IM003",
        words="can't open lib",
    ),
    Cause(
        "This Oracle server needs Oracle Instant Client. Install it on the library path, and add "
        "thick_mode=true to the URL's options.",
        numbers="DPY-3001 DPY-3010 DPY-3012 DPY-3015 DPI-1047",
    ),
    Cause("etl-audit reads PostgreSQL 11 and later. Upgrade the server.", words='parameter "jit"'),
    Cause(
        "Name an Oracle service as HOST:1521/?service_name=NAME, and a SID as HOST:1521/SID.",
        numbers="DPY-4000 DPY-4027 DPY-6001 DPY-6003 ORA-12505 ORA-12514",
    ),
    Cause(
        "The server's certificate is not trusted. Install it, or its issuer's, on this machine and use the "
        "host name that it holds. TrustServerCertificate=yes in the URL skips the check.",
        numbers="-2146893016 -2146893019 -2146893022 -2146762481 -2146762487",
        words="certificate",
    ),
    Cause(
        "The database is starting, failing over or short of resources. Load again shortly.",
        BriefError,
        numbers="921 922 927 976 978 983 4221 10928 10929 18401 40197 40501 40540 40613 42108 42109 49918 49919 "
        "49920 ORA-01033 ORA-01034 ORA-01089 ORA-12516 ORA-12528",
        states="53300 57P03",
        words=r"starting up|shutting down|too many (clients|connections)",
    ),
    NO_DATABASE,
    Cause("Check the database's name.", states="3D000", words=r"database \S+ does not exist"),
    Cause("Allow this machine's address in the server's firewall rules.", numbers="40615 40914"),
    INTEGRATED,
    LOGIN,
    Cause(
        "{grant}",
        DeniedError,
        numbers="229 230 262 297 300 2760 3906 15247 EACCES EROFS ORA-00942 ORA-01031 ORA-41900",
        states="42501 25006",
        words=r"permission denied|read-only",
    ),
    Cause(
        "Free some space and load again; nothing is lost.",
        TransientError,
        numbers="1101 1105 9002 40544 ENOSPC EDQUOT EFBIG",
        states="53100",
        words=r"no space left|disk (is )?full|disk quota|file too large",
    ),
    Cause(
        "That is etl-audit's own limit on memory. Nothing is lost. To go on without the rows that need so much, set "
        "the source's since to a later date, and remove their night with etl-audit forget.",
        words="out of memory error",
    ),
    Cause(
        "Close the program that has the file open.",
        TransientError,
        words=r"could not set lock|used by another process|is locked",
    ),
    # A deadlock, a wait for a lock, or rows that moved under a read that takes no locks.
    Cause(
        "The server was busy, and etl-audit gave way to other work. Load again.",
        BriefError,
        numbers="601 1204 1205 1222 3961 7886 ORA-00054 ORA-00060 ORA-01555",
        states="40001 40P01 55P03",
        words=r"lock timeout|deadlock detected",
    ),
    UNREACHABLE,
    SLOW,
    DROPPED,
    Cause(
        "A column holds another type than this kind of log has.",
        numbers="206 241 245 8114 ORA-00932 ORA-01722",
        states="22007 22018 22P02 42883",
        words=r"conversion error|could not convert",
    ),
)
