"""``analyze``: brings baselines, plans and findings up to date with what was loaded since the last time."""

import logging
from datetime import UTC, datetime

import numpy as np

from etl_audit.analyze.delays import store_delays
from etl_audit.analyze.findings.deadlines import deadline_findings
from etl_audit.analyze.findings.dropped import dropped_findings
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.failures import failure_findings
from etl_audit.analyze.findings.finding import SLOWDOWNS
from etl_audit.analyze.findings.overdue import missing_findings, stuck_findings
from etl_audit.analyze.findings.slowdowns import slowdown_findings
from etl_audit.analyze.findings.tables import table_findings
from etl_audit.analyze.findings.volumes import volume_findings
from etl_audit.analyze.life_cycle.carry_on import Outcome, carry_on
from etl_audit.analyze.life_cycle.horizon import Horizon
from etl_audit.analyze.life_cycle.stored import read_findings, store_findings
from etl_audit.analyze.planning.store import store_plans
from etl_audit.analyze.refresh import refresh_baselines
from etl_audit.analyze.stats.baseline import HISTORY_NEEDED
from etl_audit.analyze.stats.calendar import read_calendars
from etl_audit.analyze.stats.history import stored_baselines
from etl_audit.analyze.stats.nights import Nights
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

# These go by the runs alone, so with no new run they would find nothing new.
_OF_RUNS = (slowdown_findings, volume_findings)
_KINDS_OF_RUNS = (*SLOWDOWNS, "faster", "volume")
# These also go by the clock, or by snapshots.
_OF_TIME = (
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
        nights, stored, horizon = Nights(session), read_findings(session), Horizon(session, config, now)
        since, changed_days, notable_tasks = horizon.open_since(stored), set[int](), set[int]()
        if horizon.changed_from is not None:
            first_day = min(horizon.changed_from, since)
            changed_days, notable_tasks, samples = refresh_baselines(session, nights.history, first_day)
            store_roles(session, nights, samples, is_all_history=first_day == 0)
            since = min([since, *(max(day - 1, first_day) for day in changed_days)])
        store_plans(config, session, nights, changed_days)

        explainer = Explainer(session, nights, stored_baselines(session, nights.history), Neighbours(session))
        calendars = read_calendars(session, config, now)
        evidence = Evidence(config, session, nights, calendars, explainer, since, notable_tasks, stored)
        has_changed = horizon.changed_from is not None
        finders = (*_OF_RUNS, *_OF_TIME) if has_changed else _OF_TIME
        found = [each for find in finders for each in find(evidence)]
        outcome = carry_on(evidence, horizon, found, unjudged=() if has_changed else _KINDS_OF_RUNS)
        store_findings(session, stored, outcome.findings)
        horizon.store()
        dated = [key for each in outcome.findings for key in (each.Datekey, each.LastDatekey)]
        extend_dates(session, [*dated, *(snapshot_dates(session) if config.databases else ())])
        store_delays(explainer, changed_days, outcome.findings)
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
