// The address keeps the moment, or a section, and the marks, so that it can be shared.

const VISITED = "visited"; // the state of an entry in the history that this page has written
let saving = null;

function addressOf(head) {
  const marked = [...marks.keys()].map((text) => new URLSearchParams({ mark: text }));
  return `#${[head, ...marked].join("&")}`;
}

function remember(head = `at=${steps.number[now]}`) {
  clearTimeout(saving);
  saving = null;
  const address = addressOf(head);
  if (history.state !== VISITED || address !== location.hash) {
    history.replaceState(VISITED, "", address);
  }
}

/** Browsers limit how often an address may change. */
function rememberSoon() {
  clearTimeout(saving);
  saving = setTimeout(() => remember(), 300);
}

/** On a return, by Back or Forward, the browser does the scrolling and today's marks stay. */
function followAddress(returning) {
  const state = new URLSearchParams(location.hash.slice(1));
  const at = Number(state.get("at"));
  const section = [...document.querySelectorAll("section")].find(({ id }) => state.has(id));
  if (!returning) state.getAll("mark").forEach(addMark);
  if (at > 0) {
    pause();
    go(numbered(at));
    if (!returning) reveal();
  } else if (!returning) section?.scrollIntoView();
  if (location.hash || marks.size) remember(section?.id);
}

/** Every link makes an entry, even one to the present moment, so that Back returns to the link. */
function followLink(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  if (saving) remember();
  if (!link.hash.startsWith("#at=")) return;
  event.preventDefault();
  if (link.dataset.find) lookFor(link.dataset.find);
  history.pushState(null, "", link.hash);
  followAddress(false);
}

function startAddress() {
  addEventListener("click", followLink);
  addEventListener("hashchange", () => followAddress(history.state === VISITED));
  followAddress(false);
}
