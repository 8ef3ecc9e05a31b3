// Finds the percepts that match a pattern, such as `E die SELF`, or that hold some text.

/** Split as a shell would. */
function shellWords(text) {
  const words = text.match(/(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/g) ?? [];
  const bare = (_, double, single, escaped) =>
    double?.replace(/\\(["\\])/g, "$1") ?? single ?? escaped;
  return words.map((word) => word.replace(/"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/g, bare));
}

/** Match the parts between stars from left to right, which never has to go back. */
function fits(parts, word) {
  if (parts.length === 1) return word === parts[0];
  let at = parts[0].length;
  for (const part of parts.slice(1, -1)) {
    const found = word.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return (
    at <= word.length - parts.at(-1).length &&
    word.startsWith(parts[0]) &&
    word.endsWith(parts.at(-1))
  );
}

/** Each test takes a percept's number, and its episode's player. */
function patternTest(query) {
  const pattern = shellWords(query);
  const parts = pattern.map((word) => word.split("*"));
  return (percept, player) => {
    const words = wordsOf(percept);
    const agrees = (word, i) =>
      i > 1 && word === "SELF" ? words[i] === player : fits(parts[i], words[i]);
    return words.length >= pattern.length && pattern.every(agrees);
  };
}

function textTest(query) {
  const wanted = query.toLowerCase().replace(/\s+/g, " ");
  const kind = noun === "event" ? 2 : 0; // characters that are not shown
  return (percept) =>
    texts.percepts[percept].slice(kind).replaceAll("\t", " ").toLowerCase().includes(wanted);
}

/** Return the indices of the matches, in order. Each distinct percept is tested once a player. */
function passing(test) {
  const { role, percept, episode } = steps;
  const testedFor = new Array(texts.percepts.length).fill(null);
  const verdicts = new Uint8Array(texts.percepts.length);
  const found = [];
  for (let i = 0, player = null; i < data.size; i++) {
    if (episode[i] !== episode[i - 1]) player = texts.players[episode[i]];
    if (role[i] === BEGIN || role[i] === CARRIED) continue;
    if (testedFor[percept[i]] !== player) {
      testedFor[percept[i]] = player;
      verdicts[percept[i]] = test(percept[i], player);
    }
    if (!verdicts[percept[i]]) continue;
    // A sensation on the side follows the event that it came with.
    const index = role[i] === PERCEPT ? i : seek(i, -1);
    if (index !== undefined && index !== found.at(-1)) found.push(index);
  }
  return found;
}

/** Return the first percept of each case that has this name, with or without the word "case". */
function casesNamed(query) {
  const names = Object.entries(texts.cases ?? {});
  const named = names.filter(([, name]) => name === query || `case ${name}` === query);
  return named.map(([episode]) => seek(countBelow(steps.episode, Number(episode)) - 1, 1));
}

/** Take the first reading of a query that finds anything. */
function find(query) {
  const readings = [
    () => casesNamed(query),
    () => (/^[AE+*-]\s/.test(query) ? passing(patternTest(query)) : []),
    () => passing(textTest(query)),
    () => (/\*|SELF/.test(query) ? passing(patternTest(`* ${query}`)) : []),
  ];
  for (const reading of query ? readings : []) {
    const found = reading();
    if (found.length) return found;
  }
  return [];
}
