"""Delivers the outbox. Each delivery is committed, so a failure repeats none and loses none."""

import logging
import time
from collections.abc import Sequence

from etl_audit.alerts.messages import Alert, Message, messages_of, pending_alerts
from etl_audit.alerts.outbox import findings_in_play, raise_alerts
from etl_audit.alerts.places import Place, open_places
from etl_audit.analyze.life_cycle.stored import acknowledged_keys
from etl_audit.clock import utc_now
from etl_audit.config import Config
from etl_audit.errors import TransientError
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import ALERTS_LOCK, Warehouse
from etl_audit.warehouse.tables.alerts import outbox

log = logging.getLogger(__name__)

RETRY_AFTER_SEC = (1.0, 3.0)


def send_alerts(config: Config, warehouse: Warehouse) -> None:
    with warehouse.session(ALERTS_LOCK) as session:
        now = utc_now()
        findings = findings_in_play(session, now)
        quieted, failures = acknowledged_keys(session, now.date()), list[str]()
        # The second round has the recoveries that waited for a message which the first delivered at last.
        for _ in range(2):
            raise_alerts(session, config, findings, quieted, now)
            alerts = pending_alerts(session, findings)
            failures = _deliver_all(session, config, alerts)
            if failures or not any(alert.row.IsOpen and alert.finding.is_resolved for alert in alerts):
                break
    if failures:
        raise TransientError(
            f"Could not deliver to {'; '.join(failures)}. The alerts are kept, and the next analyze sends them."
        )


def _deliver_all(session: Session, config: Config, alerts: Sequence[Alert]) -> list[str]:
    """Returns each place that failed, with the reason."""
    reached = {alert.finding.FindingKey: set((alert.row.Reached or "").split()) for alert in alerts}
    failures, owed = [], set()
    for place in open_places(config.alerts):
        own = [
            each
            for each in alerts
            if each.is_for(place.route) and place.mark not in reached[each.finding.FindingKey]
        ]
        for message in messages_of(own, config.report_url):
            if reason := _send(place, message):
                failures.append(f"{place.name}: {reason.rstrip('.')}")
                break
            for key in (alert.finding.FindingKey for alert in message.alerts):
                reached[key].add(place.mark)
                _update(session, key, Reached=" ".join(sorted(reached[key])))
            session.commit()
            log.info("Sent to %s: %s", place.name, message.title.removeprefix("etl-audit: "))
        owed |= {
            each.finding.FindingKey for each in own if place.mark not in reached[each.finding.FindingKey]
        }
    for key in reached.keys() - owed:
        _update(session, key, IsPending=False)
    session.commit()
    return failures


def _update(session: Session, key: int, **values: object) -> None:
    session.execute(outbox.update().where(outbox.c.FindingKey == key).values(**values))


def _send(place: Place, message: Message) -> str | None:
    for pause in RETRY_AFTER_SEC:
        if not place.send(message.title, message.body, message.type):
            return None
        time.sleep(pause)
    return place.send(message.title, message.body, message.type)
