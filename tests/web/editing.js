// An editor without a page: the state, and a server whose answers a test delivers when it likes.

import { withoutSolvedProblem } from "../../assets/web/state/activity.js";
import { blanksFound, fillsArrived, moreArrived, rewriteArrived } from "../../assets/web/state/answers.js";
import { inHand, ofOrigin, passageInHand } from "../../assets/web/state/doc.js";
import { initialState } from "../../assets/web/state/model.js";
import { alternatives, cardsOf } from "../../assets/web/state/offers.js";
import { moreTicket, rewriteTicket, sectionTicket } from "../../assets/web/state/requests.js";
import { openDraft } from "../../assets/web/state/saving.js";
import { beginRewrite, typed, want } from "../../assets/web/state/writing.js";
import { splice, toServer } from "../../assets/web/text.js";

export const SITE = {
  attributes: [{ name: "sentiment", labels: ["negative", "positive"] }],
  defaults: { attribute: "sentiment:positive", relevance: 0.6, fluency: 0.5, model: "t5" },
  limits: { blanks: 250, dismissed: 200, words: 80, keywords: 4, term: 80, avoided: 500 },
};
const WORDS = {
  plain: ["plain", "small", "quiet", "wide", "new", "bare"],
  "sentiment:positive": ["lovely", "bright", "warm", "kind", "fine", "sweet"],
  "sentiment:negative": ["grim", "sour", "dull", "foul", "stale", "harsh"],
};

const spansOf = (text, pattern) =>
  Array.from(text.matchAll(pattern), ({ index, 0: words }) =>
    toServer(text)({ start: index, end: index + words.length, kind: "phrase" }),
  );
export const findBlanks = (text) => spansOf(text, /_{3,}|\[sentence\]/g);

/** What the engine would send for these spans of a request. */
export function progressFor({ draft, ...settings }, spans = findBlanks(draft), done = spans.length) {
  const offer = (stock, index) => {
    const { dismissed = [], min_words: least = 1 } = settings.options?.[index] ?? {};
    const fills = stock.map((word) => "very ".repeat(least - 1) + word).filter((fill) => !dismissed.includes(fill));
    return settings.locked?.[index] ? [settings.locked[index]] : fills.slice(0, 3);
  };
  const lists = spans.map((_, index) => ({
    unmodified: offer(WORDS.plain, index),
    steered: offer(WORDS[settings.attributes[0]] ?? [], index),
  }));
  const candidates = (column) =>
    [0, 1, 2]
      .map((rank) => lists.map((list) => list[column][rank] ?? list[column][0]))
      .filter((fills) => fills.every(Boolean))
      .map((fills) => ({ fills, relevance: 0.9, fluency: 0.7 }));
  const blanks = spans.map((span, index) => ({ ...span, alternatives: lists[index] }));
  const run = { settings, versions: { model: settings.model }, seed: settings.seed, seconds: 1 };
  return {
    done,
    notes: [],
    result: { ...run, blanks, unmodified: candidates("unmodified"), steered: candidates("steered") },
  };
}

/** Each method that asks the server returns a function, which delivers the answer. */
export class Editing {
  clock = 0;

  constructor(text, stored = {}) {
    this.state = openDraft(initialState(SITE), { text, state: stored });
    this.find()();
  }

  get doc() {
    return this.state.doc;
  }

  act(action, ...values) {
    this.state = withoutSolvedProblem(action(this.state, ...values));
  }

  type(words, { kind = "insertText", pause = 10 } = {}) {
    const [start, end] = this.doc.selection;
    const [text, caret] = [splice(this.doc.text, [{ start, end, text: words }]), start + words.length];
    this.act(typed, { text, selection: [caret, caret], kind, time: (this.clock += pause) });
  }

  find() {
    const before = this.state;
    return () => this.act(blanksFound, before, findBlanks(before.doc.text));
  }

  fill(blanks = ofOrigin(this.doc, "typed"), seed = 1) {
    this.act(want, blanks, seed);
    const ticket = sectionTicket(this.state, blanks, `ticket ${this.clock++}`);
    return (done) => this.act(fillsArrived, ticket, progressFor(ticket.request, undefined, done));
  }

  more(length) {
    this.ticket = moreTicket(this.state, inHand(this.doc), `ticket ${this.clock++}`, { seed: 2, length });
    const { ticket } = this;
    return () => this.act(moreArrived, ticket, progressFor(ticket.request));
  }

  rewrite(part = this.doc.rewrite?.part ?? null, joins = false) {
    this.act(beginRewrite, part, 1, joins);
    const ticket = rewriteTicket(this.state);
    const spans = spansOf(ticket.request.draft, /damp|cold/g);
    return (done) => this.act(rewriteArrived, ticket, progressFor(ticket.request, spans, done));
  }

  cards(column = "steered") {
    return cardsOf(this.state, passageInHand(this.doc), column);
  }

  fills(column = "steered") {
    return this.cards(column)[0]?.picks.map((pick) => pick.fill);
  }

  alternatives(column = "steered") {
    return alternatives(this.state, inHand(this.doc), column);
  }

  events(type) {
    return this.state.events.filter((event) => event.type === type).map((event) => event.detail);
  }
}
