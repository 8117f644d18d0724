// @ts-check
// Steps through the report's graphs. The step and the selected node are in the address, so any view can be linked to.

/** @import {Data, Graph, Place, Stop} from "./data.d.ts" */
/** @import {GraphPane} from "./graph_pane.js" */
/** @import {Listing, Row} from "./listing.js" */
/** One node on both sides, with -1 on a side that lacks it. @typedef {{before: Place, after: Place}} Pair */

const KINDS = ["added", "removed", "changed"];
const REMOVED = 1;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

class Explorer {
  #steps = /** @type {HTMLSelectElement} */ (byId("step"));
  #sieve = /** @type {HTMLSelectElement} */ (byId("sieve"));
  #listing = /** @type {Listing} */ (byId("nodes"));
  #before = /** @type {GraphPane} */ (byId("before"));
  #after = /** @type {GraphPane} */ (byId("after"));
  #data;
  #stop;
  /** @type {Pair} */
  #selected = { before: -1, after: -1 };

  /** @param {Data} data */
  constructor(data) {
    this.#data = data;
    this.#stop = data.stops[0];
    this.#steps.append(...data.stops.map((stop) => {
      const count = stop.changes.length > 0 ? ` (${stop.changes.length})` : "";
      return new Option(`${"\u2003".repeat(stop.depth)}${stop.marks.length > 0 ? "✖ " : ""}${stop.title}${count}`);
    }));
    if (data.leftOut > 0) byId("hint").append(` ${data.leftOut} steps are left out, to keep this file small.`);
    byId("explorer").hidden = false;
    this.#listen();
    this.#followAddress();
  }

  #listen() {
    const panes = [this.#before, this.#after];
    /** @param {number} factor */
    const zoom = (factor) => panes.forEach((pane) => pane.zoom(factor));
    /** @param {Event} event */
    const detailOf = (event) => /** @type {CustomEvent} */ (event).detail;
    for (const pane of panes) {
      pane.addEventListener("zoom", (event) => zoom(detailOf(event)));
      pane.addEventListener(
        "pan",
        (event) => panes.forEach((each) => each.pan(detailOf(event)[0], detailOf(event)[1])),
      );
      pane.addEventListener("pick", (event) => this.#select(this.#pairAt(pane, detailOf(event)), pane));
    }
    byId("zoom-in").onclick = () => zoom(1.4);
    byId("zoom-out").onclick = () => zoom(1 / 1.4);
    byId("previous").onclick = () => this.#step(this.#steps.selectedIndex - 1);
    byId("next").onclick = () => this.#step(this.#steps.selectedIndex + 1);
    this.#steps.onchange = () => this.#step(this.#steps.selectedIndex);
    this.#sieve.onchange = () => this.#listNodes();
    addEventListener("hashchange", () => this.#followAddress());
    document.addEventListener("click", (event) => {
      const link = /** @type {Element} */ (event.target).closest("a[href^='#']");
      if (!link || event.ctrlKey || event.metaKey) return;
      event.preventDefault(); // In a notebook's frame, the browser would load the notebook.
      location.hash = link.getAttribute("href") ?? "";
      this.#followAddress();
    });
  }

  /** @param {"before" | "after"} side @returns {Graph | undefined} */
  #graph(side) {
    return this.#data.graphs[this.#stop[side] ?? -1];
  }

  /** Its name, operator, title, dtype, sizes, val order, spec order and source. @param {Pair} pair */
  #wordsOf({ before, after }) {
    const row = after >= 0 ? this.#graph("after")?.nodes[after] : this.#graph("before")?.nodes[before];
    return this.#data.nodes[row ?? -1]?.slice(0, 8).map((text) => this.#data.texts[text]) ?? [];
  }

  /** @param {GraphPane} pane @param {Place} place @returns {Pair} */
  #pairAt(pane, place) {
    if (pane === this.#after) return { before: this.#stop.partners[place] ?? -1, after: place };
    return { before: place, after: place < 0 ? -1 : this.#stop.partners.indexOf(place) };
  }

  /** @param {string} name */
  #pairNamed(name) {
    /** @param {Graph | undefined} graph */
    const placeIn = (graph) =>
      graph?.nodes.findIndex((row) => this.#data.texts[this.#data.nodes[row][0]] === name) ?? -1;
    const after = placeIn(this.#graph("after"));
    return after >= 0 ? this.#pairAt(this.#after, after) : this.#pairAt(this.#before, placeIn(this.#graph("before")));
  }

  /** @param {Stop["changes"][number]} change */
  #pairOf([kind, place]) {
    return kind === REMOVED ? { before: place, after: -1 } : this.#pairAt(this.#after, place);
  }

  #followAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    const step = address.get("step") ?? this.#data.start.step;
    const index = this.#data.stops.findIndex((stop) => stop.title === step);
    this.#showStop(index < 0 ? this.#data.stops.length - 1 : index);
    this.#show(this.#pairNamed(address.get("node") ?? this.#data.start.node));
    if (address.has("step")) byId("explorer").scrollIntoView();
  }

  /** Keeps the selection, under whichever name it has there. @param {number} index */
  #step(index) {
    const before = this.#wordsOf({ before: this.#selected.before, after: -1 })[0];
    const isBack = index < this.#data.stops.indexOf(this.#stop);
    const name = (isBack && before) || this.#wordsOf(this.#selected)[0];
    this.#showStop(index);
    this.#select(this.#pairNamed(name));
  }

  /** @param {number} index */
  #showStop(index) {
    const data = this.#data;
    const stop = this.#stop = data.stops[index];
    this.#steps.selectedIndex = index;
    byId("previous").toggleAttribute("disabled", index === 0);
    byId("next").toggleAttribute("disabled", index === data.stops.length - 1);
    const marks = new Map(stop.marks.map(([place, label]) => [place, data.texts[label]]));
    for (const side of /** @type {const} */ (["before", "after"])) {
      const graph = this.#graph(side);
      const tints = new Map(stop.changes.map((change) => [this.#pairOf(change)[side], KINDS[change[0]]]));
      const pane = side === "before" ? this.#before : this.#after;
      pane.show(graph ? { data, graph, tints, marks: side === "after" ? marks : new Map() } : null);
    }
  }

  /** @param {Pair} pair @param {GraphPane} [still] The pane that was clicked, which must not jump. */
  #select(pair, still) {
    const address = new URLSearchParams({ step: this.#stop.title, node: this.#wordsOf(pair)[0] ?? "" });
    if (location.protocol !== "about:") history.replaceState(null, "", `#${address}`);
    this.#show(pair, still);
  }

  /** The pair itself; else the nearest that both sides have, or the first change. @param {Pair} pair @returns {Pair} */
  #anchorFor(pair) {
    const { changes, partners } = this.#stop;
    const start = pair.before < 0 && pair.after < 0 && changes.length > 0 ? this.#pairOf(changes[0]) : pair;
    if (start.after >= 0) {
      const partner = partners.slice(0, start.after + 1).findLast((place) => place >= 0);
      return { before: partner ?? 0, after: start.after };
    }
    if (start.before < 0) return this.#pairAt(this.#after, this.#topOf(this.#graph("after")));
    return {
      before: start.before,
      after: Math.max(partners.findLastIndex((place) => place >= 0 && place < start.before), 0),
    };
  }

  /** A card a little below the first, so that the graph's start is in the upper half. @param {Graph | undefined} graph */
  #topOf(graph) {
    return graph?.cards.findLast((card) => card[3] < 200)?.[0] ?? 0;
  }

  /** @param {Pair} pair @param {GraphPane} [still] */
  #show(pair, still) {
    this.#selected = pair;
    const anchor = this.#anchorFor(pair);
    this.#before.select(pair.before, still === this.#before ? -1 : anchor.before);
    this.#after.select(pair.after, still === this.#after ? -1 : anchor.after);
    const [name, operator, , dtype, sizes, val, spec, source] = this.#wordsOf(pair);
    const facts = [name, operator, dtype && `${dtype} ${sizes}`, val && `val ${val}`, spec && `spec ${spec}`, source];
    byId("selected").textContent = facts.filter(Boolean).join(" · ") || "Click a node, or a row.";
    this.#listNodes();
  }

  /** @param {Pair} pair @param {string} change @returns {Row & {pair: Pair, differs: boolean}} */
  #rowFor(pair, change) {
    const [name, operator, , , sizes, val, spec, source] = this.#wordsOf(pair);
    const keys = [name, val, spec, sizes, operator, change, source];
    const differs = Boolean(val && spec && val !== spec);
    const render = () => {
      const row = document.createElement("tr");
      for (const key of keys) row.insertCell().textContent = key;
      if (differs) row.cells[1].className = row.cells[2].className = "warning";
      row.tabIndex = 0;
      row.onclick = () => this.#select(pair);
      row.addEventListener("keydown", (event) => {
        if (event.key === "Enter") this.#select(pair);
      });
      return row;
    };
    return { keys, text: keys.join(" "), render, pair, differs };
  }

  #listNodes() {
    const { texts } = this.#data;
    const removed = this.#stop.changes.filter(([kind]) => kind === REMOVED);
    const changes = new Map(
      this.#stop.changes.filter(([kind]) => kind !== REMOVED).map(([, place, what]) => [place, texts[what]]),
    );
    const places = [...this.#data.graphs[this.#stop.after].nodes.keys()];
    let rows = [
      ...places.map((place) => this.#rowFor(this.#pairAt(this.#after, place), changes.get(place) ?? "")),
      ...removed.map((change) => this.#rowFor(this.#pairOf(change), texts[change[2]])),
    ];
    if (this.#sieve.value === "changed") rows = rows.filter((row) => row.keys[5]);
    if (this.#sieve.value === "differs") rows = rows.filter((row) => row.differs);
    const { before, after } = this.#selected;
    this.#listing.show(rows, rows.find(({ pair }) => pair.before === before && pair.after === after));
  }
}

/** @type {Data | null} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "null");
if (data?.stops.length) new Explorer(data);
