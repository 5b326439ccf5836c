"""``analyze``: refreshes baselines and findings for the whole history."""

import logging
from datetime import UTC, datetime

import numpy as np

from etl_audit.analyze.findings.deadlines import deadline_findings
from etl_audit.analyze.findings.dropped import dropped_findings
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.failures import failure_findings
from etl_audit.analyze.findings.overdue import missing_findings, stuck_findings
from etl_audit.analyze.findings.slowdowns import slowdown_findings
from etl_audit.analyze.findings.tables import table_findings
from etl_audit.analyze.findings.volumes import volume_findings
from etl_audit.analyze.life_cycle.carry_on import Outcome, carry_on
from etl_audit.analyze.life_cycle.horizon import Horizon
from etl_audit.analyze.life_cycle.stored import read_findings, store_findings
from etl_audit.analyze.planning.store import store_plans
from etl_audit.analyze.runs import Level
from etl_audit.analyze.stats.baseline import HISTORY_NEEDED
from etl_audit.analyze.stats.calendar import read_calendars
from etl_audit.analyze.stats.history import held_baselines, read_history
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.store import store_baselines, store_delays
from etl_audit.analyze.tree.explain import Explainer
from etl_audit.analyze.tree.neighbours import Neighbours
from etl_audit.analyze.tree.roles import store_roles
from etl_audit.analyze.words import listed
from etl_audit.clock import utc_now
from etl_audit.config import Config
from etl_audit.derive.dimensions import extend_dates
from etl_audit.warehouse.history import snapshot_dates
from etl_audit.warehouse.store import FACTS_LOCK, Warehouse

log = logging.getLogger(__name__)

_FINDERS = (
    slowdown_findings,
    volume_findings,
    dropped_findings,
    failure_findings,
    missing_findings,
    stuck_findings,
    deadline_findings,
    table_findings,
)


def analyze(config: Config, warehouse: Warehouse, now: datetime | None = None) -> Outcome:
    """Fill ``aud.Baselines`` and ``aud.Findings`` in one transaction.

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
        digests, changed_dates = store_baselines(session, histories)
        store_roles(session, nights, histories[Level.TASK], digests)
        store_plans(session, nights, digests)
        stored, horizon = read_findings(session), Horizon(session, config, now)
        calendars, since = read_calendars(session, config, now), horizon.since(changed_dates, stored)
        evidence = Evidence(config, session, nights, histories, calendars, explainer, since)
        found = [each for find in _FINDERS for each in find(evidence)]
        outcome = carry_on(evidence, horizon, stored, found)
        store_findings(session, stored, outcome.findings)
        horizon.store()
        dated = [key for each in outcome.findings for key in (each.Datekey, each.LastDatekey)]
        extend_dates(session, [*dated, *(snapshot_dates(session) if config.databases else ())])
        store_delays(explainer, digests, outcome.findings)
        _say_what_is_too_young(nights)
        session.commit()
    return outcome


def _say_what_is_too_young(nights: Nights) -> None:
    young = [latest.title for latest, own in nights.each_series() if np.isnan(nights.baseline[own[-1]])]
    if young:
        log.info(
            "Too little history to say what is usual for %s: that takes %s.", listed(young, 5), HISTORY_NEEDED
        )
    elif not len(nights.key):
        log.info("No batches are loaded yet, so there is no history to analyze.")
