// What outlasts a reload. With storage full or off, only that is lost.

function kept(storage, name, initial) {
  const attempt = (use) => {
    try {
      return use(globalThis[storage]);
    } catch {
      return null;
    }
  };
  const values = { ...initial, ...attempt((store) => JSON.parse(store.getItem(name))) };
  const keep = (changed = {}) => {
    Object.assign(values, changed);
    attempt((store) => store.setItem(name, JSON.stringify(values)));
  };
  return [values, keep];
}

/** The page's `locale` and `theme`, for every tab. */
export const [tastes, keepTastes] = kept("localStorage", "turnchart-tastes", {});

/** This tab's unsaved edits and simulation, what Undo goes back to, half-filled forms, and the chosen instances. */
export const [work, keepWork] = kept("sessionStorage", "turnchart-work-2", {
  edits: {},
  simulation: { moves: [] },
  past: [],
  drafts: {},
  keys: {},
});
