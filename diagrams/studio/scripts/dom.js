// Every element is built here, and text only ever becomes a text node, so nothing that a user wrote can be markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("button.primary", {onclick}, "Send")`. Attributes and children that are null or false are left out. */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  if (rest[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(rest.shift())) {
      if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
      else if (key.startsWith("aria-") && value != null) element.setAttribute(key, value);
      else if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
    }
  }
  element.append(...present(rest));
  return element;
}

export function svg(name, attributes, ...children) {
  const element = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/** Replace an element's children. The keyboard's focus returns to the child with the same `data-focus`. */
export function fill(element, ...children) {
  const had = element.contains(document.activeElement) && element !== document.activeElement;
  const mark = had && document.activeElement.dataset.focus;
  element.replaceChildren(...present(children));
  if (!had) return;
  const same = [...element.querySelectorAll("[data-focus]")].find((each) => each.dataset.focus === mark);
  if (!same || same.disabled) element.tabIndex = -1;
  (same && !same.disabled ? same : element).focus({ preventScroll: true });
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}

export function section(title, ...children) {
  return present(children).length ? h("section", h("h3", title), children) : null;
}

export function ruleTag(rule) {
  return rule ? h("span.rule", { title: `Rule ${rule}` }, rule) : null;
}

export function checkbox(label, checked, onchange) {
  const input = h("input", { type: "checkbox", checked, onchange: () => onchange(input.checked) });
  return h("label.check", input, label);
}

let toastTimer;

export function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 8000);
}

/** Whether a key press belongs to the control that has the focus. */
export function typing(event) {
  return Boolean(event.target.closest?.("input, textarea, select, dialog"));
}
