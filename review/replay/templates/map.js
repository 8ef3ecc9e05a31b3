// The player on the map, with its latest moves. A large map follows it.

const TRAIL = 6; // places
const [VIEW_WIDTH, VIEW_HEIGHT] = [640, 500];
const MARGIN = [50, 20];

/** Return the function that shows a moment. `go` moves to another. */
function startMap(go) {
  const [map, zoom] = [byId("map"), byId("zoom")];
  const places = [...map.querySelectorAll("g")]; // in the order of first arrival
  const points = places.map((place) => place.transform.baseVal[0].matrix).map(({ e, f }) => [e, f]);
  const [width, height] = [0, 1].map(
    (axis) => Math.max(...points.map((point) => point[axis])) + 2 * MARGIN[axis],
  );
  const arrivals = [];
  const reached = []; // how many places had been seen by each arrival
  steps.place.forEach((place, i) => {
    if (place === steps.place[i - 1]) return;
    arrivals.push(i);
    reached.push(Math.max(place, reached.at(-1) ?? 0));
  });
  let following = width > 1.2 * VIEW_WIDTH || height > 1.2 * VIEW_HEIGHT;
  let now = 0;

  function frame([x, y]) {
    const [across, down] = following
      ? [VIEW_WIDTH, VIEW_HEIGHT]
      : [Math.max(width, 400), Math.max(height, 150)];
    if (!following) [x, y] = [width / 2 - MARGIN[0], height / 2 - MARGIN[1]];
    map.setAttribute("viewBox", `${x - across / 2} ${y - down / 2} ${across} ${down}`);
    zoom.textContent = following ? "Show all" : "Follow";
  }

  function show(index) {
    now = index;
    const count = countBelow(arrivals, index + 1);
    const recent = arrivals.slice(Math.max(0, count - TRAIL), count).map((i) => steps.place[i]);
    const trail = recent.slice(recent.lastIndexOf(0) + 1).map((place) => points[place - 1]);
    places.forEach((place, i) => {
      place.classList.toggle("here", i + 1 === steps.place[index]);
      place.classList.toggle("unseen", i >= reached[count - 1]);
    });
    byId("trail").setAttribute("points", trail.join(" "));
    frame(trail.at(-1) ?? points[0]);
  }

  places.forEach((place, i) =>
    place.addEventListener("click", () => {
      const visits = arrivals.filter(
        (at) => steps.place[at] === i + 1 && steps.role[at] === PERCEPT,
      );
      go(visits.find((at) => at > now) ?? visits[0]);
    }),
  );
  zoom.hidden = !following;
  zoom.addEventListener("click", () => {
    following = !following;
    show(now);
  });
  return show;
}
