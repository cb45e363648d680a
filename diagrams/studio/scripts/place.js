// The address holds the place, as #VIEW/CHART?name=value, so that Reload, Back and a bookmark keep it.

export const place = {};
let onmove;

function read() {
  const [path, query] = location.hash.slice(1).split("?");
  const [view, chart] = path.split("/");
  for (const name of Object.keys(place)) delete place[name];
  Object.assign(place, Object.fromEntries(new URLSearchParams(query)), { view, chart });
}

export function addressOf(changed) {
  const { view, chart, ...rest } = { ...place, ...changed };
  const query = new URLSearchParams(Object.entries(rest).filter(([, value]) => value != null)).toString();
  return `#${view || "review"}/${chart ?? ""}${query && `?${query}`}`;
}

/** Move, as a step that Back undoes. */
export function go(changed) {
  if (addressOf(changed) !== location.hash) history.pushState(null, "", addressOf(changed));
  read();
  onmove();
}

/** Record where a view has taken itself. */
export function note(changed) {
  history.replaceState(null, "", addressOf(changed));
  read();
}

/** Draw the present view again. */
export const redraw = () => onmove();

export function follow(listener) {
  onmove = listener;
  addEventListener("hashchange", () => {
    read();
    onmove();
  });
}

read();
