// The shape of the editor's state. It is never changed in place: each action in this folder returns a new one.

/** @typedef {{start: number, end: number}} Span In UTF-16 units. */
/** @typedef {Span & {text: string}} Edit */
/** @typedef {"unmodified" | "steered"} Column */

/**
 * @typedef {object} Options What the writer has set on one blank.
 * @property {string} [kind]
 * @property {string[]} [keywords]
 * @property {string[]} [attributes]
 * @property {string} [instruction]
 * @property {string[]} [dismissed]
 * @property {string} [lock]
 * @property {string} [was] The words that the blank replaced.
 * @property {boolean} [keep] Whether fills should keep the meaning of those words.
 * @property {string[]} [kept] The stretches of a rewritten span that stay in the writer's words, as "START-END".
 */

/**
 * @typedef {object} Blank A place that suggestions are for. It keeps its id while the text around it changes.
 * @property {string} id
 * @property {number} start
 * @property {number} end
 * @property {"typed" | "rewrite" | "continue"} origin The span of a rewrite still holds the writer's words, and the
 *   place to continue from is empty.
 * @property {Options} options
 * @property {string} [kind] This and the next three are what the server read in the draft.
 * @property {string[]} [keywords]
 * @property {string[] | null} [attributes]
 * @property {string} [instruction]
 */

/**
 * @typedef {object} Settings
 * @property {string[]} attribute Aims, each "NAME:LABEL", "NAME:LABEL=WEIGHT" or "tone:ANY WORDS".
 * @property {number} relevance
 * @property {number} fluency
 * @property {string} model Empty until the writer chooses, which leaves the choice to the server.
 * @property {string} method
 * @property {string} seed As typed.
 * @property {string} note The notebook.
 * @property {string} instruction For every fill.
 * @property {string} avoid As typed.
 * @property {string} spelling
 * @property {string} goal What a rewrite is for: "" for the attribute, "instruction", or one of the engine's goals.
 * @property {string} goalInstruction
 * @property {boolean} goalSteered Whether a rewrite with a goal also follows the attribute.
 * @property {boolean} turnClaims Whether a rewrite may turn praise into blame.
 */

/**
 * @typedef {object} Rewrite
 * @property {string} id
 * @property {number} seed
 * @property {string} basis The settings that it was asked with.
 * @property {Span | null} part Null for the whole draft.
 * @property {Span[]} declined
 * @property {import("./tracking.js").Tracked[]} since The changes to the text since it was asked for.
 * @property {boolean} finished Whether nothing more will arrive for it.
 */

/**
 * @typedef {object} Doc Everything that undo brings back.
 * @property {string} text
 * @property {[number, number]} selection
 * @property {Blank[]} blanks In order.
 * @property {boolean} parsed Whether the server has said where the blanks of this text are.
 * @property {string | null} hand The id of the blank that the writer last turned to.
 * @property {Settings} settings
 * @property {Rewrite | null} rewrite
 * @property {import("./tracking.js").Tracked[] | null} changes Those since the draft was opened from a file.
 */

/**
 * @typedef {object} Offer What one request gave for one blank, and what it was made for.
 * @property {string} ticket The id of the request.
 * @property {string[]} ids The blanks of that request.
 * @property {number} done How many of them the scores cover.
 * @property {string} basis The request's settings.
 * @property {string} options The blank's own settings.
 * @property {string} pins What the writer had set on those blanks, with locks and dismissals.
 * @property {string[]} suits The text that was around the blank, and then what accepting neighbours has made of it.
 * @property {Record<Column, any[]>} candidates For each rank, this blank's fill, tokens and doubts, and the scores.
 * @property {Record<Column, string[]>} alternatives
 * @property {string[]} consulted
 * @property {any[]} notes
 * @property {{settings: any, versions: any, seed: number, seconds: number}} run
 * @property {{options: any, lock?: string}} asked What the request set for this blank.
 * @property {boolean} [interim] Whether it is a quick offer, shown while the careful one is on its way.
 * @property {{length?: string, than: string}} [more] What the writer asked more of.
 */

/**
 * @typedef {object} Pick What a card would put in one blank.
 * @property {string} id
 * @property {string} [fill] Undefined while there is nothing to put.
 * @property {string} [suggested] The fill before the writer kept any of their own words.
 * @property {Offer} [offer]
 * @property {any} [candidate] The offer's candidate, where these are its words.
 */

/** @typedef {{column: Column, rank: number, picks: Pick[], scores?: {relevance: number, fluency: number}}} Card */
/** @typedef {{label: string, done?: number, total?: number, status?: string, ids?: string[]}} Job */

/**
 * @typedef {object} State
 * @property {any} site The server's attributes, limits and defaults.
 * @property {any} careful What the server says of the careful model.
 * @property {number} serial The last number given out as an id.
 * @property {number} opened The serial at which this draft was opened. Answers for another draft are ignored.
 * @property {number} moves Counts what the writer does, so that a view can tell that from what the server does.
 * @property {Doc} doc
 * @property {Doc[]} past
 * @property {Doc[]} future
 * @property {{kind: string, time?: number, caret?: number} | null} run The run of typing that the last step holds.
 * @property {Span[]} placed The words that were last put in.
 * @property {Record<string, Offer[]>} offers By blank, newest first. Earlier ones are there for undo.
 * @property {Record<string, Offer[]>} extras The same, from More, Shorter and Longer.
 * @property {string[]} wanted The blanks that wait to be filled.
 * @property {number | null} seed The seed of the last fill.
 * @property {Record<string, Job>} jobs By lane.
 * @property {string} outcome What the last job came to.
 * @property {string} loading What the server is waiting for.
 * @property {{message: string, ids: string[], textual: boolean, cause: string, settings: Settings} | null} problem
 * @property {string} unparsed Why the server could not look for blanks.
 * @property {boolean} panel Whether the blank in hand is open.
 * @property {Record<string, {card: Card, fills: string[]}>} editing The cards that are being typed over.
 * @property {Pick[] | null} preview
 * @property {(Span & {relevance: number})[]} shades
 * @property {{type: string, detail: any}[]} events What the last decision has to tell the rest of the page.
 */

/** @type {Column[]} */
export const COLUMNS = ["unmodified", "steered"];

/** What the page calls a blank of each origin. */
export const NOUNS = { typed: "blank", rewrite: "change", continue: "new sentence" };

/** @type {<T>(make: (column: Column) => T) => Record<Column, T>} */
export const perColumn = (make) => ({ unmodified: make("unmodified"), steered: make("steered") });

/** These settings belong to one piece of writing, so a new draft does not inherit them. */
export const OF_THE_PIECE = {
  note: "",
  instruction: "",
  goal: "",
  goalInstruction: "",
  goalSteered: false,
  turnClaims: false,
};

/** @type {(text: string, settings: Settings) => Doc} */
export const newDoc = (text, settings) => ({
  text,
  settings,
  selection: [0, 0],
  blanks: [],
  parsed: !text,
  hand: null,
  rewrite: null,
  changes: null,
});

/** @returns {State} */
export function initialState(site) {
  const { attribute, relevance, fluency } = site.defaults;
  const advanced = { model: "", method: "guided", seed: "", avoid: "", spelling: "auto" };
  return {
    site,
    careful: { state: "unknown", server: "", problem: "" },
    serial: 0,
    opened: 0,
    moves: 0,
    doc: newDoc("", { attribute: [attribute], relevance, fluency, ...advanced, ...OF_THE_PIECE }),
    past: [],
    future: [],
    run: null,
    placed: [],
    offers: {},
    extras: {},
    wanted: [],
    seed: null,
    jobs: {},
    outcome: "",
    loading: "",
    problem: null,
    unparsed: "",
    panel: false,
    editing: {},
    preview: null,
    shades: [],
    events: [],
  };
}
