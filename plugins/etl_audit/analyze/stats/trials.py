"""Which series run in a folder, project or environment that is named like a trial, such as Dev."""

import sqlalchemy as sa

from etl_audit.analyze.runs import Level
from etl_audit.config import Config
from etl_audit.derive.sites import Site, is_trial
from etl_audit.warehouse.session import Session, in_chunks
from etl_audit.warehouse.tables.loading import names


def trial_series(session: Session, config: Config | None = None) -> set[int]:
    """Of packages and their batches. Not where ``folders`` asks for the site, or a log has no other sort."""
    logged = sa.select(*names.c["Source", "PackageKey", "Site", "Folder", "Project", "Environment"])
    sites: dict[int, set[Site]] = {}
    trials, has_real_work = dict[Site, set[str]](), set()
    for source, key, *parts in session.rows(logged.where(names.c.Site.is_not(None))):
        site = Site(*(part or "" for part in parts))
        patterns = config.sources[source].site_patterns if config and source in config.sources else ()
        picked = [pattern for pattern in patterns if not pattern.startswith("!")]
        sites.setdefault(key, set()).add(site)
        if is_trial(site.name) and not (picked and site.is_among(picked)):
            trials.setdefault(site, set()).add(source)
        else:
            has_real_work.add(source)
    tried = {site for site, sources in trials.items() if sources & has_real_work}

    runs, batches, found = Level.PACKAGE.c, Level.BATCH.c, set()
    query = sa.select(
        *runs["PackageKey", "ETLPhase", "SeriesKey"], batches.SeriesKey.label("batch")
    ).distinct()
    query = query.outerjoin(Level.BATCH.table, batches.PhaseBatchKey == runs.PhaseBatchKey)
    for keys in in_chunks(key for key, own in sites.items() if own & tried):
        for key, phase, *series in session.rows(query.where(runs.PackageKey.in_(keys))):
            # One package that runs in several environments names the lesser ones in its phase.
            if sites[key] <= tried or any(phase.endswith(f"({site.name})") for site in sites[key] & tried):
                found.update(series)
    return found
