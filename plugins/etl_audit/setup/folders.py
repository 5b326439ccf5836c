"""Tells the folders, projects and environments in which people try things from those of production."""

from etl_audit.derive.sites import Site, is_trial
from etl_audit.patterns import words_of
from etl_audit.settings import plain_name
from etl_audit.setup.trial import Trial
from etl_audit.sources.base import Source


def trial_places(source: Source, trial: Trial) -> list[str]:
    """As `folders` names them."""
    if "folders" not in type(source).model_fields:
        return []
    packages = _packages_by_site(source, trial)
    real = {name for site, names in packages.items() if not _trial_part(site) for name in names}
    timetabled = {site for (site,) in trial.workspace.run("setup/timetabled").fetchall()}
    is_left_out: dict[str, bool] = {}
    for site, names in packages.items():
        if real and (part := _trial_part(site)):
            # "Lab tests" can be the business itself: it has packages and a timetable of its own.
            says_more = not all(map(is_trial, words_of(part.rpartition("/")[2])))
            is_business = says_more and site.name in timetabled and 2 * len(names & real) <= len(names)
            is_left_out[part] = is_left_out.get(part, True) and not is_business
    return sorted(part for part, is_out in is_left_out.items() if is_out)


def folders_read(source: Source, trial: Trial) -> list[str]:
    return sorted({site.folder for site in _packages_by_site(source, trial)})


def _packages_by_site(source: Source, trial: Trial) -> dict[Site, set[str]]:
    packages: dict[Site, set[str]] = {}
    for row in trial.logged:
        if row.site:
            site = Site(row.site, row.folder or "", row.project or "", row.environment or "")
            packages.setdefault(site, set()).add(plain_name(source.new_name(row.name)))
    return packages


def _trial_part(site: Site) -> str | None:
    parts = (
        (site.folder, site.folder),
        (site.project, f"{site.folder}/{site.project}"),
        (site.environment,) * 2,
    )
    return next((pattern for name, pattern in parts if is_trial(name)), None)
