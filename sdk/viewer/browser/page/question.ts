import { byId } from "./dom.ts";

/**
 * Asks a yes/no question in a dialog. The browser's own `confirm` is not used, because it would block the page, and the
 * connection with it. The default button is No, so that a player who is still pressing game keys does not agree by
 * accident.
 */
export function ask(question: string): Promise<boolean> {
  const dialog = byId<HTMLDialogElement>("question");
  byId("question-text").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}
