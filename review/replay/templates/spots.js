// Finds a spot in the log by the name that the page gives it, such as `case c7, line 30`.
// Each reading of a name returns a test of an index, or else nothing.

const [SECOND, MINUTE, DAY] = [1000, 60_000, 86_400_000];
const ungrouped = (text) => text.replace(/(?<=\d),(?=\d{3})/g, "");

/** A case is known by its name alone, too. `fold` takes away the differences that do not count. */
function episodeTest(text, fold) {
  const plain = (name) => fold(texts.cases ? name : ungrouped(name));
  const wanted = plain(text);
  const named = Object.keys(texts.players).filter((episode) => {
    const name = nameOfEpisode(episode);
    return plain(`${episodeNoun} ${name}`) === wanted || (texts.cases && plain(name) === wanted);
  });
  const episodes = new Set(named.map(Number));
  return episodes.size ? (i) => episodes.has(steps.episode[i]) : undefined;
}

function numberTest(text) {
  const [, unit, number] = ungrouped(text.toLowerCase()).match(/^(\w+) (\d+)(?: of \d+)?$/) ?? [];
  const column = unit === "line" ? steps.line : unit === noun && steps.number;
  return column ? (i) => column[i] === Number(number) : undefined;
}

/** A time at which nothing came, as on the timeline's axis, stands for the next percept. */
function elapsedTest(text) {
  const [, sign, hours, minutes, seconds] = text.match(/^(-?)(\d+):(\d\d)(?::(\d\d))?$/) ?? [];
  if (!hours) return;
  const length = (60 * hours + Number(minutes)) * MINUTE + (seconds ?? 0) * SECOND;
  const from = sign ? -length : length;
  const { millis, episode } = steps;
  return (i) => {
    if (millis[i] < from) return false;
    const before = seek(i, -1);
    return millis[i] < from + SECOND || (episode[before] === episode[i] && millis[before] < from);
  };
}

/** A day, a time of any day, or both. */
function dateTest(text) {
  const [, day, time, seconds] = text.match(/^(\d{4}-\d\d-\d\d)? ?(\d?\d:\d\d(:\d\d)?)?$/) ?? [];
  if (!day && !time) return;
  const clock = (time ?? "00:00").replace(/^\d:/, "0$&");
  const from = Date.parse(`${day ?? "1970-01-01"}T${clock}Z`);
  const length = seconds ? SECOND : time ? MINUTE : DAY;
  return (i) => {
    const past = (day ? steps.millis[i] : steps.millis[i] % DAY) - from;
    return past >= 0 && past < length;
  };
}

const timeTest = { elapsed: elapsedTest, date: dateTest, none: () => undefined }[data.clock];

function spotTest(query, fold) {
  const within = (text) => numberTest(text) ?? timeTest(text);
  const whole = episodeTest(query, fold) ?? within(query);
  const [, episode, rest] = query.match(/^(.+), (.+)$/) ?? [];
  if (whole || !episode) return whole;
  const [inEpisode, atSpot] = [episodeTest(episode, fold), within(rest)];
  return inEpisode && atSpot && ((i) => inEpisode(i) && atSpot(i));
}

/** Return where each stretch of percepts that pass a test begins, within an episode. */
function stretches(test) {
  const starts = [];
  for (let i = 0, inside = false; test && i < data.size; i++) {
    if (steps.episode[i] !== steps.episode[i - 1]) inside = false;
    if (steps.role[i] !== PERCEPT) continue;
    const passes = test(i);
    if (passes && !inside) starts.push(i);
    inside = passes;
  }
  return starts;
}
