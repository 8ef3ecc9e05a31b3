// How numbers, times and percepts are spelled. A log's text only ever becomes a text node.

const { noun, episode: episodeNoun } = byId("replay").dataset;
const hasEpisodes = texts.cases !== null || steps.episode.at(-1) > 0;
const grouping = new Intl.NumberFormat("en");
const grouped = (number) => grouping.format(number);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function percent(share) {
  if (share === 0 || share === 1) return `${100 * share}%`;
  if (share < 1e-6) return "<1 in a million";
  if (share < 0.001) return `1 in ${grouped(Number((1 / share).toPrecision(2)))}`;
  return share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

function timeOf(index) {
  const millis = steps.millis[index];
  if (data.clock === "none") return "";
  if (data.clock === "date") return new Date(millis).toISOString().slice(0, 19).replace("T", " ");
  const seconds = Math.abs(Math.floor(millis / 1000));
  const two = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  return `${millis < 0 ? "-" : ""}${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}

const nameOfEpisode = (episode) => (texts.cases ? texts.cases[episode] : grouped(episode));
const episodeName = (index) => `${episodeNoun} ${nameOfEpisode(steps.episode[index])}`;

function whereIs(index) {
  const spot = steps.line ? `line ${grouped(steps.line[index])}` : timeOf(index);
  return [hasEpisodes && episodeName(index), spot].filter(Boolean).join(", ");
}

/** Set each word apart, so that one which runs from right to left moves no other. */
const isolated = (words) => words.flatMap((word) => [" ", element("bdi", "", word)]).slice(1);

function spelled(percept) {
  const [kind, ...others] = wordsOf(percept);
  const words = isolated(others);
  if (noun === "event" && kind === "E") return element("span", "percept", ...words);
  const made = element("span", "percept", element("span", "kind", kind), " ", ...words);
  made.dataset.kind = kind;
  return made;
}
