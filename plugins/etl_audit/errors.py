"""The errors that users see: one line with the cause and the remedy."""

from etl_audit.redact import redact


class AuditError(Exception):
    """The job could not be done, and trying again will not help."""

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(redact(" ".join(message.split())))


class TransientError(AuditError):
    """A fault that can heal, such as a server that is down. Airflow retries these."""


class BriefError(TransientError):
    """A fault that often heals within seconds, such as a deadlock. A statement that only reads is sent again."""


class TooSlowError(TransientError):
    """A statement ran into the source's timeout. A caller may try again with a smaller range."""


class DeniedError(AuditError):
    """The login lacks a right. A caller may catch this where the table is optional."""


class TooLargeError(AuditError):
    """A statement's result would not fit in memory, or would lock too many rows. A caller may ask for less."""


class ConfigError(AuditError):
    """Wrong usage or configuration."""

    exit_code = 2
