// Signing in as the owner, for the pages that have an owner's actions. The server checks every action for itself.

import { element } from "./dom.js";
import { ask, PASS } from "./wire.js";

/** Builds the note with the server's warning to its owner that data could be lost. */
export const warningNote = (warning) => element("p", { role: "note" }, element("strong", {}, "Warning: "), warning);

/** A form that calls `then` once the right password has been given. */
export function signInForm(then) {
  const password = element("input", { type: "password", autocomplete: "current-password", required: "" });
  const fault = element("span", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      sessionStorage.setItem(PASS, (await ask("owner/sign-in", { password: password.value })).pass);
      await then();
    } catch (error) {
      fault.textContent = error.message;
    }
  };
  return element(
    "form",
    { class: "row wrap", style: "align-items: end", onsubmit },
    element("label", {}, "Owner's password ", password),
    element("button", { class: "outline" }, "Sign in"),
    fault,
  );
}

/** Has the server end the pass, so that a copy of it is of no use. A pass that has run out is only forgotten. */
export async function signOut() {
  await ask("owner/sign-out").catch((error) => {
    if (error.status !== 403) throw error;
  });
  sessionStorage.removeItem(PASS);
}

/** Whether this browser is the owner's. If not, `place` gets a sign-in form, which reloads the page. */
export async function requireOwner(place) {
  const { owner, possible, warning, public: isPublic } = await ask("owner/status");
  const quiet = (...words) => element("p", { class: "quiet" }, words);
  if (warning) place.append(warningNote(warning));
  if (owner && isPublic) {
    const fault = element("span", { role: "alert" });
    const onclick = () =>
      signOut().then(
        () => location.reload(),
        (error) => (fault.textContent = error.message),
      );
    place.append(quiet("You are signed in as the owner. ", element("button", { onclick }, "Sign out"), fault));
  }
  if (!owner && possible) place.append(signInForm(() => location.reload()));
  if (!owner && !possible) place.append(quiet("This public Inkfill has no owner's password, so changes are off."));
  return owner;
}
