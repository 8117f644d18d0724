// @ts-check
// <graph-pane>: draws the part of a laid-out graph that is in view. It moves nothing itself: it reports "pan", "zoom" and
// "pick", so that two panes can move as one.

/** @import {Card, Data, Graph, Place} from "./data.d.ts" */
/** @typedef {{data: Data, graph: Graph, tints: Map<Place, string>, marks: Map<Place, string>}} Scene */

// As views/layout/cards.hpp has them.
const WIDTH = 236;
const HEADER = 24;
const LINE = 16;
/** How far above the view a card may be, and still send an edge through it. */
const LONGEST_EDGE = 6000;
const LEGIBLE_ZOOM = 0.4;

/** @param {string} name @param {Record<string, string | number>} attributes @param {string} [text] */
function shape(name, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  if (text) element.textContent = text;
  return element;
}

/** @param {string} text @param {number} room In characters. */
function fitted(text, room) {
  return text.length <= room ? text : `${text.slice(0, Math.max(room - 1, 0))}…`;
}

/** @param {Scene} scene @param {Card} card */
function labelsOf({ data, graph, marks }, [place, result, , , height, , ...lines]) {
  /** @param {Place} at */
  const wordsOf = (at) => data.nodes[graph.nodes[at]].map((text) => data.texts[text]);
  const [name, operator, title] = wordsOf(place);
  const [, , , , sizes, val, spec] = wordsOf(result);
  const mark = marks.get(place);
  const differs = val && spec && val !== spec;
  const aside = mark ?? (name === title ? "" : name.match(/_\d+$/)?.[0].replace("_", "#") ?? "");
  const labels = [
    shape("text", { x: 10, y: 16, class: "title" }, fitted(title, 29 - aside.length)),
    shape("text", { x: WIDTH - 8, y: 16, class: mark ? "end mark" : "end" }, aside),
    shape("text", { x: WIDTH / 2 - 7, y: height + 14, class: "end" }, fitted(sizes, 20)),
    shape(
      "text",
      { x: WIDTH / 2 + 7, y: height + 14, class: differs ? "differs" : "order" },
      differs ? `${val} ≠ ${spec}` : spec || val,
    ),
  ];
  if (operator === "output") return labels.slice(0, 2);
  for (const [index, line] of lines.entries()) {
    const [operand, , , , operandSizes] = wordsOf(line);
    const at = { y: HEADER + 12 + index * LINE, "data-place": line };
    labels.push(shape("text", { ...at, x: 10 }, fitted(operand, 32 - operandSizes.length)));
    labels.push(shape("text", { ...at, x: WIDTH - 8, class: "end" }, operandSizes));
  }
  return labels;
}

export class GraphPane extends HTMLElement {
  #svg = shape("svg", {});
  /** @type {Scene | null} */
  #scene = null;
  #centre = { x: 0, y: 0 };
  #zoom = 1;
  /** @type {Place} */
  #selected = -1;
  #dragged = 0;

  connectedCallback() {
    this.append(this.#svg);
    this.addEventListener("pointerdown", (event) => this.#press(event));
    this.addEventListener("pointermove", (event) => this.#drag(event));
    this.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.addEventListener("keydown", (event) => this.#key(event));
    new ResizeObserver(() => this.#draw()).observe(this);
  }

  /** @param {Scene | null} scene */
  show(scene) {
    this.#scene = scene;
    this.hidden = !scene;
  }

  /** @param {Place} selected @param {Place} centred Neither need exist. */
  select(selected, centred) {
    this.#selected = selected;
    const card = this.#scene?.graph.cards[this.#scene.graph.cardOf[centred]];
    if (card) this.#centre = { x: card[2] + WIDTH / 2, y: card[3] + HEADER };
    this.#draw();
  }

  /** In pixels. @param {number} x @param {number} y */
  pan(x, y) {
    this.#centre = { x: this.#centre.x - x / this.#zoom, y: this.#centre.y - y / this.#zoom };
    this.#draw();
  }

  /** @param {number} factor */
  zoom(factor) {
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 0.05), 2.5);
    this.#draw();
  }

  /** @param {string} type @param {unknown} detail */
  #report(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const target = /** @type {Element} */ (event.target).closest("[data-place]");
    this.#dragged = 0;
    this.setPointerCapture(event.pointerId);
    this.onpointerup = () => {
      if (target && this.#dragged < 5) this.#report("pick", Number(target.getAttribute("data-place")));
    };
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    if (!this.hasPointerCapture(event.pointerId)) return;
    this.#dragged += Math.hypot(event.movementX, event.movementY);
    this.#report("pan", [event.movementX, event.movementY]);
  }

  /** A plain wheel is left to scroll the page. @param {WheelEvent} event */
  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.#report("zoom", Math.exp(-Math.max(Math.min(event.deltaY, 30), -30) / 120));
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const by = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[event.key];
    if (!by) return;
    event.preventDefault();
    this.#report("pan", by);
  }

  /** @param {Scene} scene @param {Card} card @param {boolean} isSelected */
  #drawCard(scene, card, isSelected) {
    const [place, result, x, y, height, , ...lines] = card;
    const { data, graph, tints, marks } = scene;
    const tint = [place, result, ...lines].map((each) => tints.get(each)).find(Boolean);
    const classes = [`card kind${data.nodes[graph.nodes[place]][8]} layout${data.nodes[graph.nodes[result]][9]}`, tint];
    if (marks.has(place)) classes.push("marked");
    if (isSelected) classes.push("selected");
    const group = shape("g", { transform: `translate(${x} ${y})`, class: classes.join(" "), "data-place": place });
    group.append(shape("rect", { width: WIDTH, height, rx: 5 }));
    if (this.#zoom >= LEGIBLE_ZOOM) group.append(...labelsOf(scene, card));
    return group;
  }

  #draw() {
    const scene = this.#scene;
    if (!scene) return;
    const { data, graph } = scene;
    const [width, height] = [this.clientWidth / this.#zoom, this.clientHeight / this.#zoom];
    const [left, top] = [this.#centre.x - width / 2, this.#centre.y - height / 2];
    const selected = graph.cards[graph.cardOf[this.#selected]];
    const [edges, cards] = [shape("g", { class: "edges" }), shape("g", {})];
    for (const card of graph.cards) {
      const [, result, x, y, cardHeight, path] = card;
      if (y > top + height || y < top - LONGEST_EDGE) continue;
      const layout = `layout${data.nodes[graph.nodes[result]][9]}`;
      edges.append(shape("path", { d: data.texts[path], transform: `translate(${x} ${y})`, class: layout }));
      const isInView = y + cardHeight + HEADER > top && x + WIDTH > left && x < left + width;
      if (isInView) cards.append(this.#drawCard(scene, card, card === selected));
    }
    this.#svg.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
    this.#svg.replaceChildren(edges, cards);
  }
}

customElements.define("graph-pane", GraphPane);
