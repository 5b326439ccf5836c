// In Airflow the page sits in a frame. Its address, its theme and its menu are those of the page around it.

function outerWindow() {
  try {
    return parent !== window && parent.location.origin === location.origin ? parent : null;
  } catch {
    return null; // another site's frame
  }
}

const outer = outerWindow();

function showPlaceInOuterPage() {
  const { pathname, search } = outer?.location ?? {};
  outer?.history.replaceState(outer.history.state, "", pathname + search + location.hash);
}

function followOuterPage() {
  if (outer.location.hash && !location.hash) history.replaceState(null, "", outer.location.hash);

  const { classList } = outer.document.documentElement;
  const takeTheme = () =>
    (document.documentElement.style.colorScheme =
      ["dark", "light"].find((name) => classList.contains(name)) ?? "");
  const observer = new MutationObserver(takeTheme);
  observer.observe(outer.document.documentElement, { attributeFilter: ["class"] });
  takeTheme();

  // Airflow leaves the frame as it is when its menu entry is chosen again.
  const reloadOnMenu = ({ target }) =>
    target.closest("a")?.pathname === outer.location.pathname && location.replace(location.pathname);
  outer.document.addEventListener("click", reloadOnMenu);

  addEventListener("pagehide", () => {
    observer.disconnect();
    outer.document.removeEventListener("click", reloadOnMenu);
  });
}

// Airflow's frame starts no downloads, so there the link belongs to the outer page.
function download(file, name) {
  const anchor = (outer ?? window).document.createElement("a");
  Object.assign(anchor, { href: URL.createObjectURL(file), download: name }).click();
}
