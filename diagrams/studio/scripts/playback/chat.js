import { charts, eventName, eventText, reasonText } from "studio/charts.js";
import { checkbox, fill, h } from "studio/dom.js";
import { address, day, given, isEmpty, plain, time } from "studio/format.js";
import { icon } from "studio/icons.js";
import { ruleTag, sentenceOf } from "studio/rules.js";
import { t, term, translated } from "studio/words.js";

const LATEST = 400;

/**
 * The conversation as its user would see it, with what happens out of their sight in small notes between.
 * With `onoption`, the options of the agent's latest message can be clicked. With `onreading`, so can the way that a
 * typed message was read. It gets the message's text, and its position counted from the end.
 */
export function chatPanel({ control, onoption, onreading } = {}) {
  const log = h("div.chat.scroll", { role: "log", "aria-label": t`Chat`, tabindex: 0 });
  const backstage = checkbox(t`Behind the scenes`, true, (shown) => {
    log.classList.toggle("front-only", !shown);
    log.scrollTop = log.scrollHeight;
  });
  const element = h("div.chat-panel", h("div.panel-head", h("h2", t`Chat`), control, backstage), log);

  function show(frames, ...invitation) {
    const last = frames.at(-1);
    const all = frames.flatMap(withNotes).filter((each) => each.subject === last.subject);
    const items = all.length > LATEST ? [h("p.stamp", t`${all.length - LATEST} earlier events are not shown`)] : [];
    const typed = all.filter((each) => each.text);
    let stamped, message;
    for (const happening of all.slice(-LATEST)) {
      const { text, said, effects } = happening;
      const change = onreading && text && (() => onreading(text, typed.indexOf(happening) - typed.length));
      const lines = [remarkOn(happening), ...said.map((each) => agentBubble(each)), ...effects.map(effectLine)].filter(
        Boolean,
      );
      if (happening.source !== "user") lines.unshift(cause(happening));
      else if (happening.same_message && message) message.report(happening);
      else lines.unshift((message = userMessage(happening, change)).element);
      const stamp = `${day(happening.at)} · ${time(happening.at)}`;
      if (stamp !== stamped?.textContent) items.push((stamped = h("p.stamp.unseen", stamp)));
      if (lines.some((line) => line.matches(".bubble:not(.unseen)"))) stamped.classList.remove("unseen");
      if (happening.frame === last) lines.forEach((line) => line.classList.add("fresh"));
      items.push(lines);
    }
    fill(log, items.length ? items : h("div.empty", icon("say"), h("p", t`Nothing has been said yet.`), invitation));
    if (onoption) offerOptions();
    log.scrollTop = log.scrollHeight;
  }

  function offerOptions() {
    const latest = [...log.querySelectorAll(".theirs, .ours:not(.unsent) .options")].at(-1);
    latest
      ?.querySelectorAll("li")
      .forEach((item, index) => fill(item, h("button", { onclick: () => onoption(index) }, item.textContent)));
  }

  return { element, show };
}

/** A frame's happenings, each with its part of what the trace notes: the `text`, what was `said`, each effect's `fate`. */
function withNotes(frame) {
  const isAt = (happening, { at }) => Date.parse(at) === Date.parse(happening.at);
  return frame.happenings.map((happening) => ({
    ...happening,
    frame,
    text: happening === frame.happenings.at(-1) ? frame.text : null,
    said: frame.said.filter((line) => happening === frame.happenings.findLast((each) => isAt(each, line))),
    effects: happening.effects.map((effect) => ({
      ...effect,
      fate: frame.unsent.find((each) => each.effect === effect.label && isAt(happening, each)),
    })),
  }));
}

/** One bubble for one message, however many events it is read as. `change` lets the viewer pick another. */
function userMessage(first, change) {
  const [element, reports] = [h("div.bubble.theirs"), []];
  function report(happening) {
    reports.push(happening);
    const words = first.text
      ? [first.text]
      : [...new Set(reports.flatMap(({ words, data }) => words.map((name) => data[name])))];
    const caption = ({ machine, event, data, words }) => {
      const rest = given(
        Object.fromEntries(Object.entries(data).filter(([name]) => first.text || !words.includes(name))),
      );
      const reading = [eventName(charts.get(machine), event), !isEmpty(rest) && plain(rest)]
        .filter(Boolean)
        .join(" · ");
      return h("small.unseen", first.text ? t`Read as ${reading}` : reading);
    };
    const standIn = eventText(charts.get(happening.machine), happening.event) || t`The user wrote.`;
    const read = reports.length > 1 || first.text ? reports.slice(1) : reports;
    element.classList.toggle("reported", !words.length);
    fill(
      element,
      h("span.hidden", t`User: `),
      words.length ? h("p", words.join("\n")) : h("p.stand-in", standIn),
      read.length ? read.map(caption) : h("small.unseen", t`Read as nothing that a chart handles`),
      change && h("button.reread.unseen", { onclick: change }, t`Read it differently…`),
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
  const words = {
    pending: t`Waiting in the outbox`,
    dropped: t`Dropped, never sent`,
    dead: t`Not delivered`,
    reworded: t`Said in other words`,
  }[fate.status];
  return h("small.fate", words, fate.note && ` · ${translated(fate.note)}`);
}

function effectLine({ fields: { type, ...fields }, fate }) {
  if (type === "say") return agentBubble(fields, fate);
  if (type === "handoff") return note("arrow", t`Handed over to ${h("b", translated(fields.to))}`, fateOf(fate));
  if (type === "remember") return note("effect", h("b", t`Remembered`), ` ${fields.text}`, fateOf(fate));
  const told = Object.entries(given(fields)).filter(([name, value]) => value && !/(^|_)at$/.test(name));
  return note(
    "effect",
    h("b", translated(type)),
    told.length > 0 && ` ${plain(Object.fromEntries(told))}`,
    fateOf(fate),
  );
}

function agentBubble({ intent, text, brief, options = [], proactive }, fate) {
  return h(
    fate ? "div.bubble.ours.unsent.unseen" : "div.bubble.ours",
    { title: brief && t`Brief for the model: ${translated(brief)}` },
    h("span.hidden", t`Agent: `),
    text ? h("p", text) : h("p.stand-in", t`The model writes this one. ${translated(brief)}`),
    options.length > 0 &&
      h(
        "ul.options",
        options.map((words) => h("li", words)),
      ),
    h("small.unseen", proactive ? t`${term(intent)} · speaks first` : intent ? term(intent) : t`The agent's own words`),
    fateOf(fate),
  );
}

function note(glyph, ...words) {
  return h("p.note.unseen", icon(glyph), h("span", words));
}
