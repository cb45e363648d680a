// Getting work out of the page: saving edits, exporting the review file, and a warning before any is lost.

import { call } from "studio/api.js";
import { settingName } from "studio/charts.js";
import { data } from "studio/data.js";
import { ask } from "studio/dialog.js";
import { download, h, toast } from "studio/dom.js";
import { applyChange, catchUpWithFiles, enqueue, offerTyped, orToast, undo, undoHistory } from "studio/editing.js";
import { listed, plain } from "studio/format.js";
import { icon, iconButton } from "studio/icons.js";
import { beforeAndAfter } from "studio/source.js";
import { keepWork, work } from "studio/storage.js";
import { t, translated } from "studio/words.js";

const isChart = (name) => name.startsWith("chart.");
const nameOf = (edit) => settingName(edit).replace(/^(chart|wording)\./, "");
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

async function save() {
  // A value may have been refused only because the server was down.
  await offerTyped();
  for (const [name, { error }] of Object.entries(work.typed))
    throw new Error(t`Nothing was saved, because ${nameOf(name)} was refused: ${translated(error ?? "")}`);
  const error = await catchUpWithFiles();
  if (error) throw new Error(t`Nothing was saved, because the files do not load: ${translated(error)}`);
  const names = Object.keys(work.edits);
  const conflicts = names.filter((name) => !same(work.replaced[name], data.edits[name]));
  if (conflicts.length) return askAboutConflicts(conflicts);
  if (!names.length) return;
  const { text, files } = await call("save", { version: data.version });
  await catchUpWithFiles();
  if (files.length) toast(t`Saved in ${listed(files)}.`);
  if (text === null) return;
  download("policy.toml", text);
  keepWork({ downloaded: work.edits });
}

function askAboutConflicts(names) {
  const seen = data.edits;
  const conflict = (name) =>
    h(
      "div.conflict",
      h("b", nameOf(name)),
      beforeAndAfter(plain(data.edits[name]), plain(work.edits[name]), [t`On disk now`, t`Yours`]),
    );
  const about = h("p", t`These have changed on disk since you edited them. Nothing has been saved yet.`);
  const keep = h("button", { value: "disk" }, t`Keep what is on disk, and save the rest`);
  ask(t`Changed on disk`, t`Save mine over them`, [about, h("div.scroll", names.map(conflict)), keep], ({ value }) =>
    enqueue(async () => {
      const kept = Object.entries(work.edits).filter(([name]) => value !== "disk" || !names.includes(name));
      keepWork({ replaced: { ...work.replaced, ...Object.fromEntries(names.map((name) => [name, seen[name]])) } });
      await applyChange({ edits: Object.fromEntries(kept), past: undoHistory() });
      await save();
    }),
  );
}

async function exportReview() {
  toast(t`Drawing every picture for the review file…`);
  download("review.html", await call("export", { comments: work.comments }));
  toast("");
}

export function editsBar() {
  const edits = { ...work.edits, ...Object.fromEntries(Object.entries(work.typed).map(([name, e]) => [name, e.text])) };
  // A brief is edited in every language at once.
  const count = new Set(Object.entries(edits).map(([name, value]) => name.replace(/^wording\.[^.]+/, "") + value)).size;
  const discard = () => orToast(enqueue(() => applyChange({ edits: {}, typed: {}, past: undoHistory() })));
  const hasChart = Object.keys(edits).some(isChart);
  const undoing = { onclick: undo, title: t`Undo`, "data-focus": "undo", "data-repeats": true };
  return [
    count > 0 && h("span.unsaved", t`${count} unsaved edits`),
    work.past.length > 0 && h("button", undoing, icon("undo"), h("span.wordy", t`Undo`)),
    count > 0 && [
      h("button", { onclick: discard, title: t`Discard` }, icon("cross"), h("span.wordy", t`Discard`)),
      h(
        "button.primary",
        { onclick: () => orToast(enqueue(save)), title: hasChart ? null : (data.policy_file ?? "policy.toml") },
        icon("save"),
        hasChart ? t`Save` : data.policy_file ? t`Save policy` : t`Download policy`,
      ),
    ],
    iconButton("page", t`Export the review file`, () => orToast(enqueue(exportReview))),
  ];
}

export function warnOfUnsavedWork(event) {
  const unsaved = { ...work.typed, ...work.comments, ...(same(work.downloaded, work.edits) ? {} : work.edits) };
  if (Object.keys(unsaved).length) event.preventDefault();
}
