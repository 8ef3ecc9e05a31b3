// The controls.

const query = byId("query");
const marks = new Map(); // each one's lane, by its query
const pinned = [...timeline.querySelectorAll(".pin")].map(linkedFrom);
const keyMoments = [...new Set(pinned)].sort((a, b) => a - b);
const showMap = steps.place ? startMap(moveTo) : () => {};
let now = numbered(1);
let search = { text: "", matches: [], lane: null };
let playing = null; // the animation frame that is awaited

function go(index) {
  if (index === undefined) return;
  now = index;
  showMoment(index);
  showLessons(index);
  showMap(index);
  showCursor(index);
  showCount();
}

function moveTo(index) {
  go(index);
  rememberSoon();
}

function reveal() {
  const { top, bottom } = byId("around").getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) byId("stage").scrollIntoView();
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (playing) {
    pause();
    remember();
    return;
  }
  let [before, due] = [performance.now(), 1];
  const frame = (time) => {
    // After a spell in a hidden tab, it goes on from where it was.
    due += (Math.min(time - before, 250) / 1000) * Number(byId("speed").value);
    before = time;
    let index = now;
    for (; due >= 1; due--) index = seek(index, 1) ?? index;
    if (index !== now) go(index);
    if (seek(now, 1) === undefined) playOrPause();
    else playing = requestAnimationFrame(frame);
  };
  if (seek(now, 1) === undefined) go(numbered(1));
  byId("play").textContent = "Pause";
  playing = requestAnimationFrame(frame);
}

/** Go to the first percept of the next or last instant, or case. */
function stride(direction) {
  const byTime = noun === "percept" && data.clock !== "none";
  const apart = (one, other) =>
    steps.episode[one] !== steps.episode[other] ||
    (byTime && steps.millis[one] !== steps.millis[other]);
  const begins = (index) => seek(index, -1) === undefined || apart(index, seek(index, -1));
  moveTo(seek(now, direction, begins));
}

/** Go to the next or last of some indices, and round again at the end. */
function hop(indices, direction) {
  const place = direction > 0 ? countBelow(indices, now + 1) : countBelow(indices, now) - 1;
  pause();
  moveTo(indices.at(place % indices.length));
}

function showCount() {
  const { text, matches } = search;
  const place = countBelow(matches, now);
  const found =
    matches[place] === now
      ? `${grouped(place + 1)} of ${grouped(matches.length)}`
      : `${grouped(matches.length)} found`;
  byId("matches").value = text && found;
}

function refreshSearch() {
  const text = query.value.trim();
  if (text === search.text) return;
  search.lane?.remove();
  const matches = find(text);
  search = { text, matches, lane: matches.length && !marks.has(text) ? laneFor(matches) : null };
  if (search.lane) byId("lanes").append(search.lane);
  showCount();
}

function lookFor(text) {
  query.value = text;
  refreshSearch();
}

function addMark(text) {
  if (!text || marks.has(text)) return;
  const matches = find(text);
  const lane = laneFor(matches);
  const [name, remove] = lane.querySelectorAll("button");
  lane.classList.add("marked");
  name.append(element("bdi", "", text), ` · ${grouped(matches.length)}`);
  name.addEventListener("click", () => {
    lookFor(text);
    hop(matches, 1);
  });
  remove.addEventListener("click", () => {
    marks.delete(text);
    lane.remove();
    remember();
  });
  marks.set(text, lane);
  byId("lanes").append(lane);
}

const nextMatch = (direction) => hop(search.matches, direction);
const KEYS = {
  ArrowRight: ({ shiftKey }) => (shiftKey ? stride(1) : moveTo(seek(now, 1))),
  ArrowLeft: ({ shiftKey }) => (shiftKey ? stride(-1) : moveTo(seek(now, -1))),
  " ": playOrPause,
  "/": () => {
    query.focus();
    query.select();
  },
  n: () => nextMatch(1),
  p: () => nextMatch(-1),
  "]": () => hop(keyMoments, 1),
  "[": () => hop(keyMoments, -1),
};
// Elsewhere, these scroll the page.
const TIMELINE_KEYS = {
  ...KEYS,
  Home: () => moveTo(numbered(1)),
  End: () => moveTo(numbered(data.total)),
};
const SEARCH_KEYS = {
  Enter: ({ shiftKey }) => nextMatch(shiftKey ? -1 : 1),
  Escape: ({ target }) => target.blur(),
};
const CLICKS = {
  start: () => moveTo(numbered(1)),
  back: () => moveTo(seek(now, -1)),
  forward: () => moveTo(seek(now, 1)),
  play: playOrPause,
  earlier: () => nextMatch(-1),
  later: () => nextMatch(1),
  around: ({ target }) =>
    target.closest("[data-index]") && moveTo(Number(target.closest("[data-index]").dataset.index)),
  mark: () => {
    addMark(search.text);
    search.lane?.remove();
    remember();
  },
};

/** Space works a control that has the focus, and scrolls a page whose steps are out of sight. */
function spaceIsTaken(target) {
  const { top, bottom } = byId("stage").getBoundingClientRect();
  return target.matches("button, [role=button], summary") || bottom < 0 || top > innerHeight;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = target.matches("input, select");
  const keys = timeline.contains(target) ? TIMELINE_KEYS : KEYS;
  const action = (typing ? SEARCH_KEYS : keys)[key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === " " && spaceIsTaken(target)) return;
  event.preventDefault();
  action(event);
  reveal();
});
for (const [id, action] of Object.entries(CLICKS)) byId(id).addEventListener("click", action);
query.addEventListener("input", refreshSearch);
addEventListener("click", ({ target, detail }) => {
  // By the mouse, so Space should still play.
  if (detail) target.closest("button, [role=button]")?.blur();
});
addEventListener("beforeprint", () =>
  document.querySelectorAll("details").forEach((each) => (each.open = true)),
);

startTimeline(moveTo);
byId("unready").remove();
byId("stage").classList.add("ready");
go(gravestMistake() ?? keyMoments[0] ?? now);
startAddress();
