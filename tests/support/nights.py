"""Made-up histories for the analysis: arrays for the arithmetic, and loaded estates for the commands."""

import datetime as dt

import numpy as np

from etl_audit.analyze.run import analyze
from etl_audit.analyze.stats.grid import to_day
from etl_audit.analyze.stats.history import History, with_baselines
from etl_audit.simulate import simulate, write_log

FIRST = dt.date(2026, 1, 1)


def night(number):
    return FIRST + dt.timedelta(number)


def datekey(number):
    return int(f"{night(number):%Y%m%d}")


def noisy(seconds, nights, noise=0.05, seed=1):
    return seconds * np.exp(np.random.default_rng(seed).normal(0, noise, nights))


def history(seconds, *, nights=None, hours=2, series=0, rows=np.nan, clean=True, since=None):
    """A run per value, by default on one night after another."""
    seconds = np.asarray(seconds, dtype=float)
    day = to_day(FIRST) + (np.arange(len(seconds)) if nights is None else np.asarray(nights))
    series, rows, clean = (np.broadcast_to(values, seconds.shape) for values in (series, rows, clean))
    started, unknown = day * 86_400 + np.asarray(hours) * 3600, np.full(len(seconds), np.nan)
    runs = (np.arange(len(seconds)), series, day, started, clean, clean, np.zeros(len(seconds), np.int8))
    return with_baselines(History(*runs, seconds, rows.astype(float), *[unknown] * 5), since)


def loaded(new_project, *estates, keep=None, **settings):
    """A project that has loaded these estates' logs, or the rows of them that ``keep`` selects."""
    project = new_project(**settings)
    for estate in estates:
        log = simulate(estate).log
        add_log(project, estate, log.filter(keep) if keep is not None else log)
    project.load()
    return project


def add_log(project, estate, rows):
    url = f"duckdb:///{project.folder / estate.system}.duckdb"
    write_log(rows, url, "sysssislog")
    project.sources[estate.system] = {**simulate(estate).source_settings, "url": url, "table": "sysssislog"}


def findings(project, now, *kinds):
    """Analyze as of a night's noon, or of a time in UTC."""
    now = dt.datetime.combine(night(now), dt.time(12)) if isinstance(now, int) else now
    config = project.config
    with config.open_warehouse() as warehouse:
        return [each for each in analyze(config, warehouse, now).findings if not kinds or each.Kind in kinds]
