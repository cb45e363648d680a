import { charts } from "studio/charts.js";
import { checkbox, fill, h, ruleTag } from "studio/dom.js";
import { address, day, plain, time } from "studio/format.js";
import { icon } from "studio/icons.js";

const LATEST = 400;

/** The conversation as its user would see it, with what happens out of their sight in small notes between. */
export function chatPanel(hint, control) {
  const log = h("div.chat.scroll", { role: "log", "aria-label": "Chat", tabindex: 0 });
  const backstage = checkbox("Behind the scenes", true, (shown) => {
    log.classList.toggle("front-only", !shown);
    log.scrollTop = log.scrollHeight;
  });
  const element = h("div.chat-panel", h("div.panel-head", h("h2", "Chat"), control, backstage), log);

  function show(frames) {
    const last = frames.at(-1);
    const all = frames.flatMap((frame) => frame.happenings).filter((each) => each.subject === last.subject);
    const items = all.length > LATEST ? [h("p.stamp", `${all.length - LATEST} earlier events are not shown`)] : [];
    let stamped;
    for (const happening of all.slice(-LATEST)) {
      const lines = linesOf(happening);
      const seen = lines.some((line) => line.matches(".bubble"));
      const stamp = `${day(happening.at)} · ${time(happening.at)}`;
      if (stamp !== stamped?.textContent) items.push((stamped = h("p.stamp.unseen", stamp)));
      if (seen) stamped.classList.remove("unseen");
      if (last.happenings.includes(happening)) lines.forEach((line) => line.classList.add("fresh"));
      items.push(lines);
    }
    fill(log, items.length ? items : h("div.empty", icon("say"), h("p", hint)));
    log.scrollTop = log.scrollHeight;
  }

  return { element, show };
}

function linesOf(happening) {
  const { source, accepted, reason, rule } = happening;
  const first = source === "user" ? userBubble(happening) : cause(happening);
  const remark =
    reason &&
    note(accepted ? "warning" : "refused", h("b", accepted ? "Reported " : "Refused "), ruleTag(rule), ` ${reason}`);
  if (remark) remark.classList.add("remark");
  return [first, remark, ...happening.effects.map(effectLine)].filter(Boolean);
}

function userBubble({ machine, event, data, words }) {
  const rest = Object.fromEntries(Object.entries(data).filter(([name]) => !words.includes(name)));
  const said = [...new Set(words.map((name) => data[name]))].join("\n");
  const caption = Object.keys(rest).length ? `${event} · ${plain(rest)}` : event;
  const body = said ? h("p", said) : h("p.stand-in", charts.get(machine).events[event].text || event);
  return h(
    said ? "div.bubble.theirs" : "div.bubble.theirs.reported",
    h("span.hidden", "User: "),
    body,
    h("small.unseen", caption),
  );
}

function cause(happening) {
  const by = happening.source === "timer" ? "Timer " : "Host sent ";
  return note(happening.source, by, h("b", happening.event), ` · ${address(happening)}`);
}

function effectLine({ type, ...fields }) {
  if (type === "say") return agentBubble(fields);
  if (type === "progress") return null;
  if (type === "handoff") return note("arrow", "Handed over to ", h("b", fields.to));
  if (type === "remember") return note("effect", h("b", "Remembered"), ` ${fields.text}`);
  const told = Object.entries(fields).filter(
    ([name, value]) => value && plain(value) !== "none" && !/(^|_)at$/.test(name),
  );
  return note("effect", h("b", type), told.length > 0 && ` ${plain(Object.fromEntries(told))}`);
}

function agentBubble({ intent, text, brief, options, proactive }) {
  return h(
    "div.bubble.ours",
    { title: brief && `Brief for the model: ${brief}` },
    h("span.hidden", "Agent: "),
    text ? h("p", text) : h("p.stand-in", `The model writes this one. ${brief}`),
    options.length > 0 &&
      h(
        "ul.options",
        options.map((option) => h("li", option)),
      ),
    h("small.unseen", proactive ? `${intent} · speaks first` : intent),
  );
}

function note(glyph, ...words) {
  return h("p.note.unseen", icon(glyph), h("span", words));
}
