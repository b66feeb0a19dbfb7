// Calls to the page's private routes (app/routes). Offsets on the wire count code points.

export const PASS = "inkfill-owner";
const TOKEN = "inkfill.visitor";
const DOWN = "Inkfill's server is not answering.";
export const PATIENCE = 10_000; // In milliseconds. After this, a server that has not answered counts as down.
const SLOWEST_UPLOAD = 50; // characters in a millisecond
const BUSY_TRIES = 5;
const LONGEST_WAIT = 10; // In seconds. For a longer wait, the writer is told when to come back.

/** A request that failed. app/refusals.py makes its fields. A failure that the server did not explain has no code. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status The HTTP status, or 0 if there was no answer.
   * @param {{code?: string, blanks?: number[], around?: string[], line?: number, table?: object}} fields
   */
  constructor(message, status = 0, { code, blanks = [], around, line, table } = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.blanks = blanks;
    this.around = around;
    this.line = line;
    this.table = table;
  }
}

const unstored = new Map();

/**
 * Reads a stored value, after setting it to `value` if one is given, or removing it if that is null.
 * In a frame that is denied storage, the value lasts only as long as the page.
 */
export function kept(key, value) {
  try {
    if (value === null) localStorage.removeItem(key);
    else if (value !== undefined) localStorage.setItem(key, value);
    return localStorage.getItem(key) ?? unstored.get(key) ?? null;
  } catch {
    if (value !== undefined) unstored.set(key, value);
    return unstored.get(key) ?? null;
  }
}

/** Returns the random token that is all a public server knows about a visitor. */
function token() {
  return (
    kept(TOKEN) ??
    kept(TOKEN, [...crypto.getRandomValues(new Uint32Array(5))].map((part) => part.toString(36)).join("-"))
  );
}

export function ownerPass() {
  try {
    return sessionStorage.getItem(PASS) ?? "";
  } catch {
    return "";
  }
}

/** On a Space, the page around the frame has the headers that charge a GPU to the visitor's own quota. */
function quotaHeaders() {
  if (!Reflect.get(window, "supports_zerogpu_headers")) return {}; // Gradio sets it when that page offers them
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => (port1.close(), resolve(data ?? {}));
    setTimeout(resolve, 2000, {});
    window.parent.postMessage("zerogpu-headers", "https://huggingface.co", [port2]);
  });
}

/** @returns {never} */
function lost(error) {
  throw error.name === "AbortError" ? error : new Refusal(DOWN);
}

export async function post(route, body = {}, signal = undefined, headers = {}) {
  const response = await fetch(new URL(`../${route}`, import.meta.url), {
    method: "POST",
    headers: {
      ...headers,
      "Content-Type": "application/json",
      "X-Inkfill-Owner": ownerPass(),
      "X-Inkfill-Visitor": token(),
    },
    body: JSON.stringify(body),
    signal,
  }).catch(lost);
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  // A proxy gives these statuses when the server behind it is away.
  if (!answer.error && [502, 503, 504].includes(response.status)) throw new Refusal(DOWN);
  const unexplained =
    response.status === 413
      ? "That is more than the server's proxy lets through."
      : `The server failed (${response.status}).`;
  throw new Refusal(answer.error ?? unexplained, response.status, answer);
}

export async function call(route, body, signal) {
  return (await post(route, body, signal)).json().catch(lost);
}

/** A call that the server should answer at once, so that one which hangs fails as if it were down. */
export async function ask(route, body = {}) {
  const controller = new AbortController();
  const wait = PATIENCE + JSON.stringify(body).length / SLOWEST_UPLOAD;
  const timer = setTimeout(() => controller.abort(), wait);
  try {
    return await call(route, body, controller.signal);
  } catch (error) {
    throw controller.signal.aborted ? new Refusal(DOWN) : error;
  } finally {
    clearTimeout(timer);
  }
}

async function* lines(route, body, signal) {
  const response = await post(route, body, signal, await quotaHeaders());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value, done } = await reader.read().catch(lost);
    if (done) throw new Refusal(DOWN);
    const whole = (rest + value).split("\n");
    rest = whole.pop();
    for (const line of whole) {
      signal.throwIfAborted();
      yield JSON.parse(line);
    }
  }
}

/**
 * Yields each `{item}` or `{status}` line of a long job. Aborting `signal` hangs up, which stops the job.
 * A job that a busy server did not begin is asked for again, a few times.
 */
export async function* stream(route, body, signal) {
  for (let tries = 1, begun = false; ; tries++) {
    for await (const message of lines(route, body, signal)) {
      if (message.end) return;
      if (!message.error) {
        begun ||= "item" in message;
        yield message;
        continue;
      }
      if (begun || tries === BUSY_TRIES || !(message.retry <= LONGEST_WAIT))
        throw new Refusal(message.error, message.retry ? 429 : 400, message);
      yield { status: "Inkfill is busy. Waiting for a turn…" };
      await new Promise((resolve) => setTimeout(resolve, message.retry * 1000 * (1 + Math.random() / 2)));
      break;
    }
  }
}
