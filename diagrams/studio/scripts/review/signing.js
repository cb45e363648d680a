// Comments on states and transitions, and signing a chart off. Comments stay in this tab until then.

import { call } from "studio/api.js";
import { data } from "studio/data.js";
import { ask, field } from "studio/dialog.js";
import { h, section, toast } from "studio/dom.js";
import { catchUpWithFiles, enqueue } from "studio/editing.js";
import { day } from "studio/format.js";
import { icon, iconButton } from "studio/icons.js";
import { addressOf, redraw } from "studio/place.js";
import { keepPreferences, keepWork, preferences, work } from "studio/storage.js";
import { t, translated } from "studio/words.js";

export const commentsOf = ({ name }) =>
  (data.served ? work.comments : data.comments)[name] ?? data.signatures[name]?.comments ?? [];

function keepComments(chart, comments) {
  keepWork({ comments: { ...work.comments, [chart.name]: comments } });
  if (!comments.length && !data.signatures[chart.name]?.comments.length) delete work.comments[chart.name];
  keepWork();
  redraw();
}

/** `heading` says what it is a comment on, where that is not plain. */
export function commentCard(chart, comment, heading) {
  const others = () => commentsOf(chart).filter((each) => each !== comment);
  return h(
    "div.comment",
    heading,
    h("p", comment.text),
    h("small", [comment.by, comment.date && day(comment.date)].filter(Boolean).join(" · ")),
    data.served && iconButton("check", t`Resolve the comment`, () => keepComments(chart, others())),
  );
}

const nameInput = () => h("input", { required: true, pattern: ".*\\S.*", value: preferences.name });

/** The comments on a state or a transition, which `on` names and `title` describes. */
export function commentsSection(chart, on, title) {
  function add() {
    const [text, name] = [h("textarea", { required: true, rows: 4 }), nameInput()];
    ask(t`Comment on ${title}`, t`Add`, [field(t`Comment`, text), field(t`Your name`, name)], () => {
      const date = new Date().toLocaleDateString("sv");
      keepPreferences({ name: name.value.trim() });
      keepComments(chart, [...commentsOf(chart), { on, text: text.value.trim(), by: preferences.name, date }]);
    });
  }

  const comments = commentsOf(chart).filter((each) => each.on === on);
  return section(
    t`Comments`,
    comments.map((each) => commentCard(chart, each)),
    data.served && h("button", { onclick: add }, icon("say"), t`Add a comment`),
  );
}

function askToSign(chart) {
  if (Object.keys({ ...work.edits, ...work.typed }).length)
    return toast(t`A sign-off is of the files as they are. Save or discard your edits first.`);
  const [name, comments, { version }] = [nameInput(), commentsOf(chart), data];
  const [file, check] = [`${data.signed_off}/${chart.name}.json`, `turnchart diagram --check ${data.signed_off}`];
  const body = [
    field(t`Your name`, name),
    h(
      "p.quiet",
      t`This writes ${h("code", file)} for git. After that, ${h("code", check)} fails if the chart changes.`,
    ),
    comments.length > 0 && h("p", t`${comments.length} open comments go with it.`),
  ];
  ask(t`Sign off ${translated(chart.name)}`, t`Sign off`, body, () =>
    enqueue(async () => {
      keepPreferences({ name: name.value.trim() });
      await call("sign", { version, machine: chart.name, by: preferences.name, comments });
      delete work.comments[chart.name];
      keepWork();
      await catchUpWithFiles();
    }),
  );
}

/** Who signed the chart off, and whether it has changed since. */
export function signOffStatus(chart) {
  const { by, date, current } = data.signatures[chart.name] ?? {};
  const changes = h("a", { href: addressOf({ view: "changes" }) }, t`It has changed since.`);
  return h(
    by ? `div.sign-off.${current ? "current" : "outdated"}` : "div.sign-off",
    by && icon(current ? "check" : "warning"),
    h(
      "p",
      by ? [t`Signed off by ${h("b", by)} on ${day(date)}.`, !current && [" ", changes]] : t`Not signed off.`,
      chart.name in work.comments && data.served && h("small", t`Your comments are saved when you sign off.`),
    ),
    data.served && h("button", { onclick: () => askToSign(chart), "data-focus": "sign" }, t`Sign off…`),
  );
}
