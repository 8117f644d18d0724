// @ts-check
// <row-listing>: lets the reader filter and sort the table inside it, of which it shows some rows at a time.

/** @typedef {{keys: (string | number)[], text: string, render: () => HTMLTableRowElement}} Row */

const PAGE = 200;
const FEW_ROWS = 8;
const collator = new Intl.Collator(undefined, { numeric: true });

/** @param {HTMLTableRowElement} element @returns {Row} */
function adopt(element) {
  const cells = [...element.cells];
  const texts = cells.map((cell) => cell.textContent ?? "");
  const keys = cells.map((cell, index) => cell.dataset.number ? Number(cell.dataset.number) : texts[index]);
  return { keys, text: texts.join(" "), render: () => element };
}

/** @param {string | number} a @param {string | number} b */
function compare(a, b) {
  return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
}

export class Listing extends HTMLElement {
  #table = /** @type {HTMLTableElement} */ (this.querySelector("table"));
  #filter = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter" });
  #more = Object.assign(document.createElement("button"), { type: "button", className: "more" });
  #rows = [...this.#table.tBodies[0].rows].map(adopt);
  /** @type {{column: number, sign: number} | null} */
  #sorting = null;
  #limit = PAGE;
  /** @type {Row | undefined} */
  #current;

  connectedCallback() {
    this.#filter.ariaLabel = "Filter the rows";
    this.#filter.hidden = this.#rows.length > 0 && this.#rows.length <= FEW_ROWS;
    this.#filter.addEventListener("input", () => this.#draw());
    this.#more.addEventListener("click", () => {
      this.#limit += 5 * PAGE;
      this.#draw();
    });
    this.prepend(this.#filter);
    this.append(this.#more);
    for (const header of this.#table.querySelectorAll("th")) {
      const button = Object.assign(document.createElement("button"), {
        type: "button",
        textContent: header.textContent,
      });
      button.addEventListener("click", () => this.#sortBy(header));
      if (header.textContent) header.replaceChildren(button);
    }
    this.#draw();
  }

  /** @param {Row[]} rows @param {Row} [current] Is scrolled to, if the filter takes it. */
  show(rows, current) {
    this.#rows = rows;
    this.#current = current;
    this.#draw();
  }

  /** Ascending, descending, then as the rows came. @param {HTMLTableCellElement} header */
  #sortBy(header) {
    const column = header.cellIndex;
    const sign = this.#sorting?.column === column ? this.#sorting.sign : 0;
    this.#sorting = sign < 0 ? null : { column, sign: sign > 0 ? -1 : 1 };
    for (const other of this.#table.querySelectorAll("th")) other.ariaSort = null;
    if (this.#sorting) header.ariaSort = this.#sorting.sign > 0 ? "ascending" : "descending";
    this.#draw();
  }

  #chosenRows() {
    const words = this.#filter.value.toLowerCase().split(" ").filter(Boolean);
    const rows = this.#rows.filter((row) => words.every((word) => row.text.toLowerCase().includes(word)));
    if (!this.#sorting) return rows;
    const { column, sign } = this.#sorting;
    return rows.sort((a, b) => sign * compare(a.keys[column], b.keys[column]));
  }

  #draw() {
    const rows = this.#chosenRows();
    const current = this.#current ? rows.indexOf(this.#current) : -1;
    const first = current < this.#limit ? 0 : current - PAGE / 2;
    const elements = rows.slice(first, first + this.#limit).map((row) => row.render());
    this.#table.tBodies[0].replaceChildren(...elements);
    this.#more.hidden = elements.length === rows.length;
    this.#more.textContent = `Show more of the ${rows.length} rows`;
    if (current >= 0) this.#reveal(elements[current - first]);
  }

  /** Scrolls the table, and not the page. @param {HTMLTableRowElement} row */
  #reveal(row) {
    row.ariaSelected = "true";
    const box = /** @type {HTMLElement} */ (this.#table.parentElement);
    const offset = row.offsetTop - box.scrollTop;
    if (offset < row.offsetHeight || offset > box.clientHeight - row.offsetHeight) {
      box.scrollTop = row.offsetTop - box.clientHeight / 2;
    }
  }
}

customElements.define("row-listing", Listing);
