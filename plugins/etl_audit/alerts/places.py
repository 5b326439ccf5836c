"""The places that alerts go to. Their URLs are secrets, so messages name them by number."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import apprise

from etl_audit.config import Route
from etl_audit.db.address import expand_variables
from etl_audit.errors import ConfigError
from etl_audit.redact import remember_secret

# Its log can repeat a URL's tokens. So only the reason for a failure is taken from it.
logging.getLogger("apprise").propagate = False


@dataclass(frozen=True)
class Place:
    route: Route
    name: str
    mark: str  # stands for it in the warehouse: too short to give the URL away
    sender: apprise.Apprise

    def send(self, title: str, body: str, kind: str) -> str | None:
        """Returns why it failed, if it did."""
        capture = apprise.LogCapture(level=logging.WARNING, fmt="%(message)s")  # type: ignore[no-untyped-call]
        with capture as said:
            # Declared as text, so that Apprise escapes it for places that read HTML or Markdown.
            if self.sender.notify(body, title, apprise.NotifyType(kind), apprise.NotifyFormat.TEXT):
                return None
            return said.getvalue().partition("\n")[0] or "no reason given"


def open_places(routes: Sequence[Route]) -> list[Place]:
    places = []
    for number, route in enumerate(routes, 1):
        url, sender = expand_variables(route.url), apprise.Apprise()
        remember_secret(url)
        if not sender.add(url):
            remedy = (
                "To post JSON to it, write jsons:// for https://, or json:// for http://"
                if url.lower().startswith("http")
                else "For mail, write it like mailtos://USER:PASSWORD@HOST?to=ADDRESS"
            )
            raise ConfigError(f"Entry {number} of alerts is no Apprise URL. {remedy}. See docs/alerts.md.")
        name = f"entry {number} of alerts ({url.partition(':')[0]})"
        places.append(Place(route, name, hashlib.sha256(url.encode()).hexdigest()[:6], sender))
    return places
