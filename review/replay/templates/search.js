// Finds the percepts that match a pattern, such as `E die SELF`, or that hold some text.

const asTyped = (text) => text;
const lowered = (text) => text.toLowerCase();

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
function patternTest(query, fold) {
  const pattern = shellWords(fold(query));
  const parts = pattern.map((word) => word.split("*"));
  const self = fold("SELF");
  return (percept, player) => {
    const words = wordsOf(percept);
    const agrees = (word, i) =>
      i > 1 && word === self ? words[i] === player : fits(parts[i], fold(words[i]));
    return words.length >= pattern.length && pattern.every(agrees);
  };
}

function textTest(query) {
  const wanted = query.toLowerCase().replace(/\s+/g, " ");
  const kind = noun === "event" ? 2 : 0; // characters that are not shown
  return (percept) =>
    texts.percepts[percept].slice(kind).replaceAll("\t", " ").toLowerCase().includes(wanted);
}

/** Drop an English ending, so that `died` meets `die`, and `dropped` meets `drop`. */
const stem = (word) => word.replace(/(?<=..)(ing|ed|es|s|e)$/, "").replace(/(.)\1$/, "$1");

/** Every word must be there, in any order or form, and with or without its serial number. */
function wordsTest(query) {
  const wanted = lowered(query).split(/\s+/);
  const stems = wanted.map(stem);
  return (percept, player) => {
    const words = wordsOf(percept).slice(1);
    const forms = words.flatMap((word) => [
      lowered(word),
      ...lowered(word).split(" ").map((part) => stem(part.replace(/\d+$/, ""))),
      ...(word === player ? ["self"] : []),
    ]);
    return wanted.every((word, i) => forms.includes(word) || forms.includes(stems[i]));
  };
}

function intentionTest(query) {
  const holds = texts.intentions?.map((text) => lowered(text).includes(lowered(query)));
  return holds && ((i) => steps.own[i] === 1 && holds[steps.intention[i]]);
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

/** Take the first reading of a query that finds anything, from the strictest to the loosest. */
function find(query) {
  const hasKind = /^[AE+*-]\s/i.test(query);
  const strictly = (fold) => [
    () => stretches(spotTest(query, fold)),
    () => (hasKind ? passing(patternTest(query, fold)) : []),
  ];
  const anyKind = (fold) => () =>
    /\*|SELF/i.test(query) ? passing(patternTest(`* ${query}`, fold)) : [];
  const readings = [
    ...strictly(asTyped),
    () => passing(textTest(query)),
    anyKind(asTyped),
    ...strictly(lowered),
    anyKind(lowered),
    // `hit SELF` is a pattern, in which the order counts.
    ...(query.includes("SELF") ? [] : [() => passing(wordsTest(query))]),
    () => stretches(intentionTest(query)),
  ];
  for (const reading of query ? readings : []) {
    const found = reading();
    if (found.length) return found;
  }
  return [];
}
