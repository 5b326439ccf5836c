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
    """A statement ran into the source's timeout. Whoever can, asks for less at a time."""


class DeniedError(AuditError):
    """The login lacks a right. Whoever can, does without."""


class TooLargeError(AuditError):
    """A statement's result would not fit in memory, or would lock too many rows. Whoever can, asks for less at a time."""


class ConfigError(AuditError):
    """Wrong usage or configuration."""

    exit_code = 2
