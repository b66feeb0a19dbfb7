// Signing in as the owner, for the pages that have an owner's actions. The server checks every action for itself.

import { element } from "./dom.js";
import { call, PASS } from "./wire.js";

/** Builds the note with the server's warning to its owner that data could be lost. */
export const warningNote = (warning) => element("p", { role: "note" }, element("strong", {}, "Warning: "), warning);

/** Whether this browser is the owner's. If not, `place` gets a sign-in form, which reloads the page. */
export async function requireOwner(place) {
  const { owner, possible, warning } = await call("owner/status");
  if (warning) place.append(warningNote(warning));
  if (owner) return true;
  if (!possible) {
    place.append(element("p", { class: "quiet" }, "This public Inkfill has no owner's password, so changes are off."));
    return false;
  }
  const password = element("input", { type: "password", autocomplete: "current-password", required: "" });
  const fault = element("span", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      sessionStorage.setItem(PASS, (await call("owner/sign-in", { password: password.value })).pass);
      location.reload();
    } catch (error) {
      fault.textContent = error.message;
    }
  };
  place.append(
    element(
      "form",
      { class: "row wrap", style: "align-items: end", onsubmit },
      element("label", {}, "Owner's password ", password),
      element("button", { class: "outline" }, "Sign in"),
      fault,
    ),
  );
  return false;
}
