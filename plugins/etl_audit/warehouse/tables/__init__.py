"""Every table of the warehouse. A change here needs a migration."""

from etl_audit.warehouse.tables import (
    alerts,
    answers,
    delays,
    end_to_end,
    health,
    links,
    loading,
    plans,
    star,
)
from etl_audit.warehouse.tables.base import metadata

__all__ = [
    "alerts",
    "answers",
    "delays",
    "end_to_end",
    "health",
    "links",
    "loading",
    "metadata",
    "plans",
    "star",
]
