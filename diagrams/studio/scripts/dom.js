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

let filling = false;

/** Replace an element's children. The focus, with anything being typed, returns to the child with the same `data-focus`. */
export function fill(element, ...children) {
  const had = element.contains(document.activeElement) && element !== document.activeElement && document.activeElement;
  filling = true;
  element.replaceChildren(...present(children));
  filling = false;
  if (!had) return;
  const marked = [...element.querySelectorAll("[data-focus]")];
  const same = element.contains(had) ? had : marked.find((each) => each.dataset.focus === had.dataset.focus);
  if (!same || same.disabled) element.tabIndex = -1;
  (same && !same.disabled ? same : element).focus({ preventScroll: true });
  if (!same || had.selectionStart == null) return;
  if (had.value !== had.defaultValue) same.value = had.value;
  if (same.value === had.value) same.setSelectionRange(had.selectionStart, had.selectionEnd);
}

const LONGEST_PRESS = 2000;
let press = Promise.resolve();
let release;
addEventListener("pointerdown", () => (press = new Promise((end) => setTimeout((release = end), LONGEST_PRESS))), true);
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => release && setTimeout(release), true);

/** Resolves once no click is under way. One is lost if its button is redrawn between press and release. */
export const released = () => press;

/** Whether a `blur` comes of being redrawn, and not of the user. */
export const redrawing = () => filling;

// The second half of a double click would act again, or land on whatever has taken the button's place.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

/** A form's `onsubmit`. It does nothing while `act` is still at work, and shows in `error` what that throws. */
export function submitting(act, error) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    try {
      busy = true;
      await act(event);
    } catch (problem) {
      fill(error, problem.message);
      error.scrollIntoView({ block: "nearest" });
    } finally {
      busy = false;
    }
  };
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}

export function section(title, ...children) {
  return present(children).length ? h("section", h("h3", title), children) : null;
}

export function checkbox(label, checked, onchange) {
  const input = h("input", { type: "checkbox", checked, "data-focus": label, onchange: () => onchange(input.checked) });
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
