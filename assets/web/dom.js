// Building the page's elements. A string always becomes a text node, so a writer's text is never read as markup.

/** @type {(id: string) => any} The kind of element depends on the id, which the type checker cannot follow. */
export const $ = (id) => document.getElementById(id);

/** An element. `onclick` and the like are listeners; false, null and undefined are left out. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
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
