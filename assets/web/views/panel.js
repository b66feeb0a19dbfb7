// The blank in hand: its alternatives, the writer's own words for it, and its options.

/** @import {Blank, State} from "../state/model.js" */

import { $, element, morph, setText, setValue } from "../dom.js";
import { closePanel, keepWords, openPanel } from "../state/choosing.js";
import { inHand, ofOrigin } from "../state/doc.js";
import { numberOf } from "../state/offers.js";
import { lead, trail } from "../state/passages.js";
import { keywordFault } from "../state/settings.js";
import { fieldLeft, setOptions } from "../state/writing.js";
import { act, state, watch } from "../store.js";
import { splitList, wordsAt } from "../text.js";
import { guarded } from "../work/jobs.js";
import { more, refreshBlank } from "../work/suggesting.js";
import { afterChoice, drawAlternatives, focusAlternative, take, toggleLock } from "./alternatives.js";
import { showFault } from "./fields.js";
import { Picker } from "./picker.js";
import { focusDraft, revealHand } from "./sheet.js";

const [panel, own] = [$("panel"), $("own-words")];
const hand = () => inHand(state.doc);

const set = (changed, field) => act(setOptions, hand().id, changed, field);
const settle = () => (act(fieldLeft), refreshBlank(hand()?.id));

const picker = new Picker($("own-attribute-field"), {
  id: "own-attribute",
  label: "Steer this blank",
  plain: () => ({ "": hand()?.attributes?.length ? "As typed" : "Like the rest", none: "No steering" }),
  inherited: () => (hand().attributes?.length ? hand().attributes : state.doc.settings.attribute),
  oninput: (aims, plain, field) => set({ attributes: aims.length || plain === "none" ? aims : undefined }, field),
  onsettle: guarded(settle),
});
/** The element that the panel was opened from, and the blank that the field for own words belongs to. */
let [opener, ownFor] = [null, null];

/** `from` names the fill that was clicked: `{fill, column}`. */
export function showPanel(id = hand()?.id, from = {}) {
  if (!id) throw new Error("There is no blank yet. Put the caret where you want words and insert one.");
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  act(openPanel, id);
  revealHand();
  own.value = from.fill ?? own.value;
  drawLock();
  // The panel takes the lower part of the side, so bring the candidate up out of its way.
  opener?.closest(".card")?.scrollIntoView({ block: "nearest" });
  focusAlternative(from);
}

export function hidePanel() {
  const focused = panel.contains(document.activeElement);
  act(closePanel);
  if (focused) opener?.closest("#inkfill .card") ? opener.focus() : focusDraft();
}

function drawLock() {
  const lock = hand()?.options.lock;
  setText($("lock"), lock !== undefined && [lock, ""].includes(own.value.trim()) ? "Unlock" : "Lock");
}

/** @type {(state: State, blank: Blank) => void} */
function drawOptions(state, blank) {
  const { options } = blank;
  setValue($("kind"), options.kind ?? "");
  setText($("kind").options[0], `Automatic (${blank.kind ?? "phrase"})`);
  if (String(splitList($("keywords").value)) !== String(options.keywords ?? [])) {
    $("keywords").value = options.keywords?.join(", ") ?? "";
  }
  $("keywords").placeholder = blank.keywords?.join(", ") || "storm, oak tree";
  showFault("keywords", keywordFault(state, blank));
  setValue($("own-instruction"), options.instruction ?? "");
  $("own-instruction").placeholder = blank.instruction || "Use a simile";
  picker.show(options.attributes ?? [], options.attributes ? "none" : "", blank.id);
  $("meaning-row").hidden = options.was === undefined;
  setValue($("meaning"), Boolean(options.keep));
  setText($("meaning-label"), `Stay close to “${options.was}”`);
  $("put-back").hidden = options.was === undefined && blank.origin !== "rewrite";
  $("undismiss").hidden = !options.dismissed?.length;
  setText($("undismiss"), `Bring back ${options.dismissed?.length} dismissed`);
}

/** @param {State} state */
function draw(state) {
  const { doc } = state;
  const blank = state.panel && inHand(doc);
  if (!blank && panel.contains(document.activeElement) && matchMedia("(hover: hover)").matches) focusDraft();
  panel.hidden = !blank;
  if (!blank) return (ownFor = null);
  const position = `${numberOf(doc, blank)} of ${ofOrigin(doc, blank.origin).length}`;
  const titles = { typed: `Blank ${position}`, rewrite: `Change ${position}`, continue: "Next sentence" };
  setText($("panel-title"), titles[blank.origin]);
  const [before, after] = [lead(doc.text.slice(0, blank.start), 60), trail(doc.text.slice(blank.end), 50)];
  const words = element("mark", {}, wordsAt(doc.text, blank) || " … ");
  morph($("panel-context"), [before.replace(/\s+/g, " "), words, after.replace(/\s+/g, " ")]);
  if (ownFor !== blank.id) [ownFor, own.value] = [blank.id, blank.options.lock ?? ""];
  drawOptions(state, blank);
  drawLock();
  drawAlternatives(state, blank);
}

const askFor = (length) => more(hand().id, length, own.value.trim());
const listeners = {
  "own submit": (event) => (event.preventDefault(), take({ fill: own.value })),
  "own-words input": drawLock,
  "lock click": () => toggleLock(own.value),
  "more click": () => askFor(),
  "shorter click": () => askFor("shorter"),
  "longer click": () => askFor("longer"),
  "close-panel click": hidePanel,
  "kind change": ({ target }) => (set({ kind: target.value || undefined }), settle()),
  "keywords input": ({ target }) =>
    set({ keywords: target.value.trim() ? splitList(target.value) : undefined }, "keywords"),
  "keywords change": settle,
  "own-instruction input": ({ target }) => set({ instruction: target.value || undefined }, "instruction"),
  "own-instruction change": settle,
  "meaning change": ({ target }) => (set({ keep: target.checked }), settle()),
  "undismiss click": () => (panel.focus(), set({ dismissed: undefined }), settle()),
  "put-back click": () => (act(keepWords, hand().id), afterChoice()),
};
for (const [name, listener] of Object.entries(listeners)) {
  const [id, type] = name.split(" ");
  $(id).addEventListener(type, guarded(listener));
}
own.maxLength = state.site.limits.fill;
$("own-instruction").maxLength = state.site.limits.instruction;
watch(({ panel, doc, offers, extras, site, careful }) => [panel, panel && doc, offers, extras, site, careful], draw);
