// Showing what is wrong with a field, beside it.

import { $, setText } from "../dom.js";

/** An empty `fault` takes the message away. A fault in a folded section unfolds it. */
export function showFault(id, fault) {
  const [field, message] = [$(id), $(`${id}-fault`)];
  if (fault && message.hidden) field.closest("details")?.setAttribute("open", "");
  field.setAttribute("aria-invalid", String(Boolean(fault)));
  message.hidden = !fault;
  setText(message, fault);
}
