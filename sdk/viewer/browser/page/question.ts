import { byId } from "./dom.ts";

/** Unlike the browser's own `confirm`, it leaves the connection running. A key that is being hammered answers no. */
export function ask(question: string): Promise<boolean> {
  const dialog = byId<HTMLDialogElement>("question");
  byId("question-text").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}
