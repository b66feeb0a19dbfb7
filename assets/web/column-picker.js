// Where the server cannot tell a table's columns apart, this shows its first rows and lets the user say which is which.

import { $, element } from "./dom.js";

/**
 * What a refusal holds as `table`: a `Preview` of core/files/columns.py. For JSON, `first_row` is null, and the first of
 * `rows` lists the fields.
 *
 * @typedef {object} Preview
 * @property {string} file
 * @property {[number, string[]][]} rows Each with its line.
 * @property {string[]} required
 * @property {string[]} optional
 * @property {Record<string, number>} found The numbers, from 1, of the columns that are known by their names.
 * @property {number | null} first_row
 */

/**
 * Calls `send(choices)` and answers as it does. For each file whose columns are unclear, it asks the user and calls
 * again. `choices` goes into the request under that name. If the user cancels, the refusal is thrown as it came.
 */
export async function choosingColumns(send, choices = {}) {
  for (;;) {
    try {
      return await send(choices);
    } catch (error) {
      const choice = error.table && (await ask(error.table, error.table.file in choices ? error.message : ""));
      if (!choice) throw error;
      choices[error.table.file] = choice;
    }
  }
}

/** @param {Preview} table */
function ask(table, earlierFault) {
  const { file, rows, required, optional, found } = table;
  const keyed = table.first_row === null;
  const width = Math.max(...rows.map(([, cells]) => cells.length));
  const menus = Array.from({ length: width }, (_, index) =>
    element(
      "select",
      { "aria-label": `Column ${index + 1}`, onchange: ({ target }) => takeFromOthers(target) },
      new Option("Ignore", ""),
      [...required, ...optional].map((name) => new Option(name, name, false, found[name] === index + 1)),
    ),
  );
  const takeFromOthers = (chosen) => {
    fault.textContent = "";
    for (const menu of menus) if (menu !== chosen && menu.value === chosen.value) menu.value = "";
  };
  const lines = rows.map(([line, cells]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, line ? `${line}` : "Field"),
      menus.map((_, index) => element("td", {}, cells[index])),
    ),
  );
  const start = element(
    "select",
    { onchange: () => dimHeader() },
    rows.map(([line]) => new Option(`${line}`, `${line}`, false, line === table.first_row)),
  );
  const dimHeader = () =>
    lines.forEach((line, index) => line.classList.toggle("unused", index < (keyed ? 1 : start.selectedIndex)));
  const fault = element("p", { class: "fault", role: "alert" }, earlierFault);

  function choice() {
    const named = (index) => (index < 0 ? "" : keyed ? rows[0][1][index] : `${index + 1}`);
    const columns = Object.fromEntries(
      [...required, ...optional].map((name) => [name, named(menus.findIndex((menu) => menu.value === name))]),
    );
    const missing = required.filter((name) => !columns[name]);
    fault.textContent = missing.length ? `Choose a column for ${missing.join(" and ")}.` : "";
    return missing.length ? null : { columns, first_row: keyed ? null : Number(start.value) };
  }

  return new Promise((resolve) => {
    const use = () => {
      const chosen = choice();
      if (chosen) (resolve(chosen), dialog.close());
    };
    const head = element(
      "tr",
      {},
      element("th", { scope: "col" }, "Row"),
      menus.map((menu) => element("th", { scope: "col" }, menu)),
    );
    const dialog = element(
      "dialog",
      { class: "column-picker", "aria-label": "Choose the columns", onclose: () => (dialog.remove(), resolve(null)) },
      element("h2", {}, "Which column is which?"),
      element("p", {}, `${file} begins like this. Choose a column for: ${required.join(", ")}.`),
      element("div", { class: "sheet" }, element("table", {}, element("thead", {}, head), element("tbody", {}, lines))),
      !keyed && element("label", {}, "The data begin in row ", start),
      fault,
      element(
        "div",
        { class: "buttons" },
        element("button", { class: "outline", onclick: () => dialog.close() }, "Cancel"),
        element("button", { class: "primary", onclick: use }, "Use these columns"),
      ),
    );
    dimHeader();
    $("inkfill").append(dialog);
    dialog.showModal();
  });
}
