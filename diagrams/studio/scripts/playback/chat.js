import { charts, eventName, eventText, reasonText } from "studio/charts.js";
import { checkbox, fill, h } from "studio/dom.js";
import { address, day, given, isEmpty, plain, time } from "studio/format.js";
import { icon } from "studio/icons.js";
import { ruleTag, sentenceOf } from "studio/rules.js";
import { said, t } from "studio/words.js";

const LATEST = 400;

/**
 * The conversation as its user would see it, with what happens out of their sight in small notes between.
 * With `onoption`, the options of the agent's latest message can be clicked.
 */
export function chatPanel({ control, onoption } = {}) {
  const log = h("div.chat.scroll", { role: "log", "aria-label": t`Chat`, tabindex: 0 });
  const backstage = checkbox(t`Behind the scenes`, true, (shown) => {
    log.classList.toggle("front-only", !shown);
    log.scrollTop = log.scrollHeight;
  });
  const element = h("div.chat-panel", h("div.panel-head", h("h2", t`Chat`), control, backstage), log);

  function show(frames, ...invitation) {
    const last = frames.at(-1);
    const all = frames.flatMap((frame) => frame.happenings).filter((each) => each.subject === last.subject);
    const items = all.length > LATEST ? [h("p.stamp", t`${all.length - LATEST} earlier events are not shown`)] : [];
    const latest = all.findLast((each) => each.source === "user" || each.effects.some(wasSaid));
    let stamped, message;
    for (const happening of all.slice(-LATEST)) {
      const clickable = onoption && happening === latest && ((...option) => onoption(happening, ...option));
      const lines = [remarkOn(happening), ...happening.effects.map((each) => effectLine(each, clickable))].filter(
        Boolean,
      );
      if (happening.source !== "user") lines.unshift(cause(happening));
      else if (happening.same_message && message) message.report(happening);
      else lines.unshift((message = userMessage(happening)).element);
      const stamp = `${day(happening.at)} · ${time(happening.at)}`;
      if (stamp !== stamped?.textContent) items.push((stamped = h("p.stamp.unseen", stamp)));
      if (lines.some((line) => line.matches(".bubble:not(.unseen)"))) stamped.classList.remove("unseen");
      if (last.happenings.includes(happening)) lines.forEach((line) => line.classList.add("fresh"));
      items.push(lines);
    }
    fill(log, items.length ? items : h("div.empty", icon("say"), h("p", t`Nothing has been said yet.`), invitation));
    log.scrollTop = log.scrollHeight;
  }

  return { element, show };
}

const wasSaid = ({ fields, fate }) => fields.type === "say" && !fate;

/** One bubble for one message, however many events a model reports of it. */
function userMessage(first) {
  const [element, reports] = [h("div.bubble.theirs"), []];
  function report(happening) {
    reports.push(happening);
    const words = [...new Set(reports.flatMap(({ text, words, data }) => text ?? words.map((name) => data[name])))];
    const caption = ({ machine, event, data, words }) => {
      const rest = Object.fromEntries(Object.entries(data).filter(([name]) => !words.includes(name)));
      return [eventName(charts.get(machine), event), !isEmpty(rest) && plain(rest)].filter(Boolean).join(" · ");
    };
    const standIn = eventText(charts.get(happening.machine), happening.event) || t`The user wrote.`;
    element.classList.toggle("reported", !words.length);
    fill(
      element,
      h("span.hidden", t`User: `),
      words.length ? h("p", words.join("\n")) : h("p.stand-in", standIn),
      (reports.length > 1 ? reports.slice(1) : reports).map((each) => h("small.unseen", caption(each))),
    );
  }
  report(first);
  return { element, report };
}

function cause(happening) {
  const { source, machine, event, data } = happening;
  const name = h("b", eventName(charts.get(machine), event));
  const fields = !isEmpty(given(data)) && h("small", plain(given(data)));
  return note(source, source === "timer" ? t`Timer ${name}` : t`Host sent ${name}`, ` · ${address(happening)}`, fields);
}

function remarkOn({ machine, accepted, reason, rule }) {
  const chart = charts.get(machine);
  if (!reason) return null;
  const words = [h("b", accepted ? t`Reported` : t`Refused`), ` ${reasonText(chart, reason)}`];
  const remark = note(
    accepted ? "warning" : "refused",
    words,
    rule && h("small", ruleTag(rule, chart), ` ${sentenceOf(rule, chart)}`),
  );
  remark.classList.add("remark");
  return remark;
}

function fateOf(fate) {
  if (!fate) return null;
  const words = { pending: t`Waiting in the outbox`, dropped: t`Dropped, never sent`, dead: t`Not delivered` }[
    fate.status
  ];
  return h("small.fate", words, fate.note && ` · ${said(fate.note)}`);
}

function effectLine({ fields: { type, ...fields }, fate }, onoption) {
  if (type === "say") return agentBubble(fields, fate, onoption);
  if (type === "handoff") return note("arrow", t`Handed over to ${h("b", said(fields.to))}`, fateOf(fate));
  if (type === "remember") return note("effect", h("b", t`Remembered`), ` ${fields.text}`, fateOf(fate));
  const told = Object.entries(given(fields)).filter(([name, value]) => value && !/(^|_)at$/.test(name));
  return note("effect", h("b", said(type)), told.length > 0 && ` ${plain(Object.fromEntries(told))}`, fateOf(fate));
}

function agentBubble({ intent, text, brief, options, proactive }, fate, onoption) {
  const option = (words, index) =>
    h("li", onoption && !fate ? h("button", { onclick: () => onoption(options, index) }, words) : words);
  return h(
    fate ? "div.bubble.ours.unsent.unseen" : "div.bubble.ours",
    { title: brief && t`Brief for the model: ${said(brief)}` },
    h("span.hidden", t`Agent: `),
    text ? h("p", text) : h("p.stand-in", t`The model writes this one. ${said(brief)}`),
    options.length > 0 && h("ul.options", options.map(option)),
    h("small.unseen", proactive ? t`${intent} · speaks first` : intent),
    fateOf(fate),
  );
}

function note(glyph, ...words) {
  return h("p.note.unseen", icon(glyph), h("span", words));
}
