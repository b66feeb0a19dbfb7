// Who is rating: the ids in the link, and the tokens that this browser holds for the study.

import { kept } from "../wire.js";

const MOST_TOKENS = 20; // BROWSER_TOKENS in core/studies/limits.py

const query = new URLSearchParams(location.search);
/** A link that was opened outside Prolific still has its placeholders. */
const given = (name) => (query.get(name) ?? "").trim().replace(/^\{\{.*\}\}$/, "");

export const study = given("study");
export const prolific = given("PROLIFIC_PID") ? { study: given("STUDY_ID"), session: given("SESSION_ID") } : null;
export const linkedId = given("PROLIFIC_PID") || given("rater");

const KEY = `inkfill.rating.${study}`;
const held = () => new Map(JSON.parse(kept(KEY) ?? "[]"));
const keyOf = (id) => id.trim().toLowerCase();

/** Returns the token at the end of a rater's own link, if this text is one. */
export const tokenIn = (link) => /#([0-9a-f]{32})$/.exec(link.trim())?.[1];

/** Returns the tokens of those who last used this browser, or only that of `id` if one is given. */
export const heldTokens = (id = "") =>
  id ? [held().get(keyOf(id))].filter(Boolean) : [...held().values()].slice(-MOST_TOKENS);

/** The token is stored before joining, so that a retry after a lost reply does not create a second rater. */
export function tokenFor(id) {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const token = held().get(keyOf(id)) ?? Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  keep(id, token);
  return token;
}

function keep(id, token) {
  const others = [...held()].filter(([key]) => key !== keyOf(id));
  kept(KEY, JSON.stringify([...others, [keyOf(id), token]]));
}

/** Stores the token, so a reload resumes, and returns the rater's own link. The address bar never shows the token. */
export function settle(id, token) {
  keep(id, token);
  if (!prolific) query.set("rater", id);
  history.replaceState(null, "", `?${query}`);
  return new URL(`?study=${study}#${token}`, location.href).href;
}

/** Reads the choices that a rater has made for an item and not yet sent, after storing `choices` if they are given. */
export function unsent(token, { position, revision }, choices = undefined) {
  const [key, place] = [`${KEY}.${token}`, `${position}.${revision}`];
  const all = JSON.parse(kept(key) ?? "{}");
  if (choices !== undefined) kept(key, JSON.stringify(Object.assign(all, { [place]: choices ?? undefined })));
  return all[place];
}
