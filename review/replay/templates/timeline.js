// The timeline's cursor, and a lane for each search or mark.

const LANE_BINS = 500;
const SNAP = 4; // pixels from a match within which a click in its lane goes to it
const timeline = byId("timeline");
const laneMatches = new WeakMap();
const shareOf = (index) => (steps.number[index] - 0.5) / data.total;

function showCursor(index) {
  byId("cursor").style.left = `${100 * shareOf(index)}%`;
  timeline.setAttribute("aria-valuenow", steps.number[index]);
  timeline.setAttribute("aria-valuetext", whereIs(index));
}

/** Return a lane whose strokes are taller where matches are denser. */
function laneFor(matches) {
  const counts = new Array(LANE_BINS).fill(0);
  for (const index of matches) counts[Math.floor(LANE_BINS * shareOf(index))]++;
  const most = Math.max(...counts);
  const strokes = counts.map((count, bin) =>
    count ? `M${bin + 0.5} 1v${-0.35 - (0.65 * count) / most}` : "",
  );
  const lane = byId("lane").content.firstElementChild.cloneNode(true);
  lane.querySelector("svg").setAttribute("viewBox", `0 0 ${LANE_BINS} 1`);
  lane.querySelector("path").setAttribute("d", strokes.join(""));
  laneMatches.set(lane, matches);
  return lane;
}

function pointedAt(event) {
  const { left, width } = timeline.getBoundingClientRect();
  const share = Math.min(1, Math.max(0, (event.clientX - left) / width));
  const index = numbered(Math.ceil(share * data.total));
  const matches = laneMatches.get(event.target.closest(".lane")) ?? [];
  const next = countBelow(matches, index);
  const distance = (match) => Math.abs(shareOf(match) - share) * width;
  const [nearest] = matches
    .slice(Math.max(0, next - 1), next + 1)
    .sort((a, b) => distance(a) - distance(b));
  return nearest !== undefined && distance(nearest) <= SNAP ? nearest : index;
}

function startTimeline(go) {
  const hover = byId("hover");
  timeline.addEventListener("pointerdown", (event) => {
    if (event.button || event.target.closest("a, button")) return;
    go(pointedAt(event));
    timeline.setPointerCapture(event.pointerId);
  });
  timeline.addEventListener("pointermove", (event) => {
    const index = pointedAt(event);
    if (timeline.hasPointerCapture(event.pointerId) && event.movementX) go(index);
    hover.hidden = Boolean(event.target.closest("a, button"));
    hover.textContent = whereIs(index) || grouped(steps.number[index]);
    hover.style.left = `${100 * shareOf(index)}%`;
    hover.style.translate = `${-100 * shareOf(index)}%`;
  });
  timeline.addEventListener("pointerleave", () => (hover.hidden = true));
}
