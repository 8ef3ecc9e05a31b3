// The player on the map, with its latest moves. A large map follows it.

const TRAIL = 6; // places
const VIEW = [560, 500];
const MARGIN = [50, 20];

/** Return the function that shows a moment. `go` moves to another. */
function startMap(go) {
  const [map, zoom] = [byId("map"), byId("zoom")];
  const places = [...map.querySelectorAll("g")]; // in the order of first arrival
  const points = places.map((place) => place.transform.baseVal[0].matrix).map(({ e, f }) => [e, f]);
  const size = [0, 1].map(
    (axis) => Math.max(...points.map((point) => point[axis])) + 2 * MARGIN[axis],
  );
  const arrivals = [];
  const reached = []; // how many places had been seen by each arrival
  steps.place.forEach((place, i) => {
    if (place === steps.place[i - 1]) return;
    arrivals.push(i);
    reached.push(Math.max(place, reached.at(-1) ?? 0));
  });
  let following = size.some((length, axis) => length > 1.3 * VIEW[axis]);
  let now = 0;

  function frame(centre) {
    const view = following ? VIEW : [Math.max(size[0], 400), Math.max(size[1], 150)];
    const corner = view.map((length, axis) => {
      const spare = size[axis] - length;
      const wanted = centre[axis] + MARGIN[axis] - length / 2;
      return (spare < 0 ? spare / 2 : Math.min(spare, Math.max(0, wanted))) - MARGIN[axis];
    });
    map.setAttribute("viewBox", [...corner, ...view].join(" "));
    zoom.textContent = following ? "Show all" : "Follow";
  }

  function show(index) {
    now = index;
    const count = countBelow(arrivals, index + 1);
    // The trail stops short of what the page leaves out.
    const unbroken = (i) => steps.step[index] - steps.step[i] === index - i;
    const moves = arrivals.slice(Math.max(0, count - TRAIL), count).filter(unbroken);
    const recent = [...moves, index].map((i) => steps.place[i]);
    const trail = recent.slice(recent.lastIndexOf(0) + 1).map((place) => points[place - 1]);
    places.forEach((place, i) => {
      place.classList.toggle("here", i + 1 === steps.place[index]);
      place.classList.toggle("unseen", i >= reached[count - 1]);
    });
    byId("trail").setAttribute("points", trail.join(" "));
    frame(trail.at(-1) ?? points[0]);
  }

  places.forEach((place, i) => {
    const visit = () => {
      const visits = arrivals.filter(
        (at) => steps.place[at] === i + 1 && steps.role[at] === PERCEPT,
      );
      go(visits.find((at) => at > now) ?? visits[0]);
    };
    place.setAttribute("role", "button");
    place.setAttribute("tabindex", 0);
    place.addEventListener("click", visit);
    place.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      visit();
    });
    // Tab may reach a place that is out of view. Under the mouse, the map must hold still.
    place.addEventListener("focus", () => place.matches(":focus-visible") && frame(points[i]));
  });
  zoom.hidden = !following;
  zoom.addEventListener("click", () => {
    following = !following;
    show(now);
  });
  return show;
}
