// What the page shows. All of it is set as text, so nothing a player says can become markup.

const KEPT_ROWS = 1000;

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export const styled = (spans) =>
  spans.map(([style, text]) => element(style === "command" ? "kbd" : "span", style, text));

// Rows that must stay aligned. The style sheet picks a type size at which they fit.
function drawing(rows) {
  const texts = rows.map((row) => row.textContent);
  const margin = Math.min(...texts.map((text) => text.search(/\S|$/)));
  const made = element("div", "drawing", ...rows);
  made.style.setProperty("--margin", margin);
  made.style.setProperty("--columns", Math.max(...texts.map((text) => text.length)) - margin);
  made.style.setProperty("--rows", rows.length);
  return made;
}

// Turns the server's lines into paragraphs and drawings.
export function blocks(lines) {
  const made = [];
  let drawn = [];
  lines.forEach(([spans, wraps, indent], index) => {
    const row = element("p", indent ? "hanging" : "", ...styled(spans));
    if (indent) row.style.setProperty("--indent", `${indent}ch`);
    (wraps ? made : drawn).push(row);
    if (drawn.length && (lines[index + 1]?.[1] ?? true)) {
      made.push(drawing(drawn));
      drawn = [];
    }
  });
  return made;
}

// A pane that follows its newest row, except while the player has scrolled back to read.
export class Transcript {
  #following = true;
  #top = 0; // where it was last left: only the player moves it up from there, short of the end

  constructor(pane) {
    this.pane = pane;
    pane.onscroll = () => this.#noteScrolling();
    new ResizeObserver(() => this.#keepUp()).observe(pane);
  }

  append(rows) {
    if (!rows.length) return;
    this.#noteScrolling();
    this.pane.append(...rows);
    while (this.pane.childElementCount > KEPT_ROWS) this.pane.firstChild.remove();
    this.#keepUp();
  }

  follow() {
    this.#following = true;
    this.#keepUp();
  }

  #noteScrolling() {
    const { scrollTop, scrollHeight, clientHeight } = this.pane;
    if (scrollHeight - scrollTop - clientHeight < 4) this.#following = true;
    else if (scrollTop < this.#top) this.#following = false;
    this.#top = scrollTop;
  }

  #keepUp() {
    if (this.#following) this.pane.scrollTop = this.pane.scrollHeight;
    this.#top = this.pane.scrollTop;
  }
}

// A map that is too large even in small type keeps the player in the middle.
export class Chart {
  constructor(pane) {
    this.pane = pane;
    new ResizeObserver(() => this.#centre()).observe(pane);
  }

  draw(lines) {
    this.pane.replaceChildren(...blocks(lines));
    this.#centre();
  }

  #centre() {
    const you = this.pane.querySelector(".you:not(:empty)")?.getBoundingClientRect();
    if (!you) return;
    const frame = this.pane.getBoundingClientRect();
    this.pane.scrollBy(
      (you.left + you.right - frame.left - frame.right) / 2,
      (you.top + you.bottom - frame.top - frame.bottom) / 2,
    );
  }
}
