// Finds the percepts that match a pattern, such as `E die SELF`, or that hold some text.

/** Split as a shell would. */
function shellWords(text) {
  const words = text.match(/(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/g) ?? [];
  const bare = (_, double, single, escaped) => double?.replace(/\\(["\\])/g, "$1") ?? single ?? escaped;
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
  return at <= word.length - parts.at(-1).length && word.startsWith(parts[0]) && word.endsWith(parts.at(-1));
}

/** Return a test of a percept, given its episode's player. */
function testFor(query) {
  if (!/^[AE+*-]\s+\S/.test(query)) {
    const wanted = query.toLowerCase().replace(/\s+/g, " ");
    return (percept, player) =>
      texts.percepts[percept].replaceAll("\t", " ").toLowerCase()
        .includes(query.includes("SELF") && player ? wanted.replaceAll("self", player.toLowerCase()) : wanted);
  }
  const pattern = shellWords(query);
  const parts = pattern.map((word) => word.split("*"));
  return (percept, player) => {
    const words = wordsOf(percept);
    const agrees = (word, i) => (i > 1 && word === "SELF" ? words[i] === player : fits(parts[i], words[i]));
    return words.length >= pattern.length && pattern.every(agrees);
  };
}

/** Return the first percept of each case that has this name, with or without the word "case". */
function casesNamed(query) {
  const found = [];
  for (let i = 0; texts.cases && i < data.size; i++) {
    const name = steps.role[i] === BEGIN && texts.cases[steps.episode[i]];
    if (name && (name === query || `case ${name}` === query)) found.push(seek(i, 1));
  }
  return found;
}

/** Return the indices of the matches, in order. Each distinct percept is tested once a player. */
function find(query) {
  if (!query) return [];
  const cases = casesNamed(query);
  if (cases.length) return cases;
  const test = testFor(query);
  const testedFor = new Array(texts.percepts.length).fill(null);
  const verdicts = new Uint8Array(texts.percepts.length);
  const found = [];
  for (let i = 0; i < data.size; i++) {
    const [percept, player] = [steps.percept[i], texts.players[steps.episode[i]]];
    if (steps.role[i] === BEGIN || steps.role[i] === CARRIED) continue;
    if (testedFor[percept] !== player) [testedFor[percept], verdicts[percept]] = [player, test(percept, player)];
    if (!verdicts[percept]) continue;
    // A sensation on the side follows the event that it came with.
    const index = steps.role[i] === PERCEPT ? i : seek(i, -1);
    if (index !== undefined && index !== found.at(-1)) found.push(index);
  }
  return found;
}
