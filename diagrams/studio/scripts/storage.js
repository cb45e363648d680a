// What outlasts a reload. With storage full or off, only that is lost.

function stored(storage, name, initial) {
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

/** For every tab: the page's `locale` and `theme`, the `chartLocale`, and the reviewer's `name`. */
export const [preferences, keepPreferences] = stored("localStorage", "turnchart-preferences", {});

/** What this tab has not saved. */
export const [work, keepWork] = stored("sessionStorage", "turnchart-work-3", {
  edits: {},
  replaced: {}, // For each edit, what the files had when it was made.
  typed: {}, // Values that the server has refused, or has yet to accept.
  downloaded: {}, // The edits that were last downloaded as a policy.
  comments: {},
  simulation: { moves: [] },
  past: [], // What Undo goes back to.
  drafts: {}, // Half-filled forms.
  keys: {}, // The chosen instance of each keyed chart.
});
