// Building the page's elements. A string always becomes a text node, so a writer's text is never read as markup.

/** @type {(id: string) => any} The kind of element depends on the id, which the type checker cannot follow. */
export const $ = (id) => document.getElementById(id);

/** Maps an element to its listeners by event type, so that `morph` can exchange them. */
const listeners = new WeakMap();
const dispatch = (event) => listeners.get(event.currentTarget)[event.type]?.(event);

function listen(node, byType) {
  listeners.set(node, byType);
  for (const type of Object.keys(byType)) node.addEventListener(type, dispatch);
}

/** An element. `onclick` and the like are listeners; false, null and undefined are left out. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  const byType = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") byType[name.slice(2)] = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  listen(node, byType);
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** Replaces the children, and keeps the focus on the element that has the same `data-key`. */
export function redraw(parent, children, fallback) {
  const focused = parent.contains(document.activeElement);
  const key = document.activeElement?.getAttribute("data-key");
  parent.replaceChildren(...children.filter(Boolean));
  if (focused) (parent.querySelector(`[data-key="${key}"]`) ?? fallback?.())?.focus({ preventScroll: true });
}

/** Makes `node` look like `wanted`. Whether a `details` is open stays as the writer left it. */
function update(node, wanted) {
  if (node instanceof Text) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return node;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  listen(node, listeners.get(wanted));
  morph(node, [...wanted.childNodes]);
  return node;
}

/**
 * Changes the children in place, matching elements by tag and `data-key`. An element that stays keeps the focus, what
 * was typed in it, and a click that has begun on it.
 */
export function morph(parent, children) {
  const old = [...parent.childNodes];
  const nodes = children.filter(Boolean).map((child) => {
    const wanted = typeof child === "string" ? new Text(child) : child;
    const index = old.findIndex(
      (node) => node.nodeName === wanted.nodeName && node.dataset?.key === wanted.dataset?.key,
    );
    return index < 0 ? wanted : update(old.splice(index, 1)[0], wanted);
  });
  for (const node of old) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    // Moving an element would take the focus from it, so the others move around it.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

export const setText = (node, text) => morph(node, [text]);

/** Leaves a field alone if it has the value already, so that its caret and its own undo are not disturbed. */
export function setValue(field, value) {
  if (field.type === "checkbox") field.checked = value;
  else if (field.value !== String(value)) field.value = value;
}

/** Hiding an element would drop the focus that is in it, so that waits until the focus has left. */
export function setHidden(node, hidden) {
  const waits = hidden && node.contains(document.activeElement);
  if (!waits) node.hidden = hidden;
  listen(node, waits ? { focusout: ({ relatedTarget }) => (node.hidden = !node.contains(relatedTarget)) } : {});
}

export function debounce(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A Delete button that acts on the second press. */
export function deleteButton(action) {
  const button = element("button", {}, "Delete");
  const arm = (armed) => {
    button.textContent = armed ? "Delete for good" : "Delete";
    button.className = armed ? "outline danger" : "";
  };
  button.addEventListener("click", (event) => {
    if (event.detail < 2) button.className ? action() : arm(true);
  });
  button.addEventListener("blur", () => arm(false));
  return button;
}

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
