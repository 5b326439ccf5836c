"""``analyze``: refreshes baselines and findings for the whole history."""

import logging
from datetime import UTC, datetime

import numpy as np

from etl_audit.analyze.findings.deadlines import deadline_findings
from etl_audit.analyze.findings.failures import failure_findings
from etl_audit.analyze.findings.finding import Finding
from etl_audit.analyze.findings.overdue import missing_findings, stuck_findings
from etl_audit.analyze.findings.slowdowns import slowdown_findings
from etl_audit.analyze.runs import Level
from etl_audit.analyze.stats.baseline import HISTORY_NEEDED
from etl_audit.analyze.stats.calendar import read_calendars
from etl_audit.analyze.stats.history import held_baselines, read_history
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.store import store_baselines, store_delays, store_findings
from etl_audit.analyze.tree.explain import Explainer
from etl_audit.analyze.tree.neighbours import Neighbours
from etl_audit.analyze.tree.roles import store_roles
from etl_audit.clock import utc_now
from etl_audit.config import Config
from etl_audit.derive.dimensions import extend_dates
from etl_audit.warehouse.store import FACTS_LOCK, Warehouse

log = logging.getLogger(__name__)

_NAMED = 5


def analyze(config: Config, warehouse: Warehouse, now: datetime | None = None) -> list[Finding]:
    """Fill ``aud.Baselines`` and ``aud.Findings`` in one transaction, and return the findings, oldest first.

    What is missing, stuck or late is judged as of each source's last successful read, or of ``now`` if that
    is earlier. A ``now`` with no offset is UTC. Muted packages have findings too: muting is for alerts.
    """
    now = now or utc_now()
    now = now.astimezone(UTC).replace(tzinfo=None) if now.tzinfo else now
    with warehouse.session(FACTS_LOCK) as session:
        nights = Nights(session)
        histories = {
            level: nights.history if level is Level.BATCH else read_history(session, level) for level in Level
        }
        explainer = Explainer(session, nights, held_baselines(histories), Neighbours(session))
        calendars = read_calendars(session, config.sources, now)
        as_of = {source: calendar.read for source, calendar in calendars.items() if calendar.read}
        digests, changed_dates = store_baselines(session, histories)
        store_roles(session, nights, histories[Level.TASK], digests)
        found = store_findings(
            session,
            [
                *slowdown_findings(explainer, histories, changed_dates, config.mute),
                *failure_findings(session, nights),
                *missing_findings(nights, calendars),
                *stuck_findings(session, nights, as_of),
                *deadline_findings(session, nights, as_of),
            ],
        )
        extend_dates(session, (key for each in found for key in (each.Datekey, each.LastDatekey)))
        store_delays(explainer, digests, found)
        _say_what_is_too_young(nights)
        session.commit()
    return found


def _say_what_is_too_young(nights: Nights) -> None:
    young = [latest.title for latest, own in nights.each_series() if np.isnan(nights.baseline[own[-1]])]
    if young:
        names = ", ".join(young[:_NAMED]) + (
            f" and {len(young) - _NAMED} more" if len(young) > _NAMED else ""
        )
        log.info("Too little history to say what is usual for %s: that takes %s.", names, HISTORY_NEEDED)
    elif not len(nights.key):
        log.info("No batches are loaded yet, so there is no history to analyze.")
