"""An error's place at the end of a finding's summary, where it can be found again to mask or erase it."""

_OPENING = ' with "'


def quoted_error(error: str) -> str:
    """The end of a summary: the error in quotes, if there is one, and a full stop."""
    if not error:
        return "."
    return f'{_OPENING}{error}"' + ("" if error.endswith((".", "!", "?")) else ".")


def split_error(summary: str) -> tuple[str, str]:
    """What comes before the error, and the error. Where there is none, the whole summary and nothing."""
    head, _, rest = summary.partition(_OPENING)
    return head, rest.removesuffix(".").removesuffix('"')
