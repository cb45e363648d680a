import { h, submitting } from "studio/dom.js";
import { t } from "studio/words.js";

/** Open a dialog. `submit` gets the button that was pressed. If it throws, its message is shown and the dialog stays. */
export function ask(title, verb, body, submit) {
  const error = h("p.error", { role: "alert" });
  const onsubmit = submitting(async ({ submitter }) => {
    await submit(submitter);
    dialog.close();
  }, error);
  const buttons = h(
    "div.buttons",
    h("button", { type: "button", onclick: () => dialog.close() }, t`Close`),
    verb && h("button.primary", verb),
  );
  const dialog = openDialog(title, h("form", { onsubmit }, h("h2", title), body, error, buttons));
  return dialog;
}

export function openDialog(title, content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const field = (label, input) => h("label.field", h("span", label), input);
