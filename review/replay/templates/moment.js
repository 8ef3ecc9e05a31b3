// One moment: the percepts around it, the open sensations, and what each model expected.

const [ROWS, ROWS_BEFORE] = [13, 8];
const MOST_OPEN = 200;

function given(model, index) {
  const share = chance(steps[`given${model}`][index]);
  return share === 0 && steps.novel[index] ? "new" : percent(share);
}

function rowFor(index, now) {
  const role = steps.role[index];
  if (role === BEGIN) return element("li", "divider", element("bdi", "", episodeName(index)));
  const sameTime =
    steps.role[index - 1] !== BEGIN && steps.millis[index] === steps.millis[index - 1];
  const time = element("time", sameTime && index !== now ? "same" : "", timeOf(index));
  const row = element(
    "li",
    index === now ? "current" : index > now ? "later" : "",
    time,
    spelled(steps.percept[index]),
  );
  row.classList.toggle("own", steps.own[index] === 1);
  if (role === PERCEPT) {
    const bar = element("span", "bar", given(data.guide, index));
    bar.style.setProperty(
      "--surprise",
      `${100 * (1 - chance(steps[`given${data.guide}`][index]))}%`,
    );
    row.append(bar);
    row.dataset.index = index;
  }
  return row;
}

/** Return up to so many rows on one side of a moment, the nearest first. */
function rowsBeside(now, direction, count) {
  const rows = [];
  for (let i = now + direction; i >= 0 && i < data.size && rows.length < count; i += direction) {
    if (steps.step[i] !== steps.step[i - direction] + direction || steps.role[i] === CARRIED) {
      return [...rows, element("li", "divider", "left out of this page")];
    }
    if (steps.role[i] === PERCEPT || (steps.role[i] === BEGIN && hasEpisodes))
      rows.push(rowFor(i, now));
  }
  return rows;
}

function showExpectations(index) {
  [...byId("expected").tBodies[0].rows].forEach(
    ({ cells: [, expected, confidence, gave] }, model) => {
      const code = steps[`given${model}`][index];
      const right = steps[`ties${model}`][index]; // 2 if it shared first place
      const guess = right ? steps.percept[index] : steps[`favourite${model}`][index];
      expected.replaceChildren(guess ? spelled(guess) : "no guess", right > 1 ? " (tied)" : "");
      expected.className = right ? "right" : guess ? "wrong" : "none";
      confidence.textContent = guess
        ? percent(chance(right ? code : steps[`confidence${model}`][index]))
        : "";
      gave.textContent = given(model, index);
    },
  );
}

/** Those of one name share a chip: `exit north, east`. */
function showOpen(index) {
  const open = openAt(index);
  const chips = new Map();
  for (const i of open.slice(0, MOST_OPEN).reverse()) {
    const [, name, ...words] = wordsOf(steps.percept[i]);
    if (chips.has(name)) chips.get(name).append(", ");
    else chips.set(name, element("li", "", element("bdi", "name", name), " "));
    const fresh = steps.millis[i] === steps.millis[index];
    chips.get(name).append(element("span", fresh ? "fresh" : "", ...isolated(words)));
  }
  const older =
    open.length > MOST_OPEN
      ? [element("li", "", `and ${grouped(open.length - MOST_OPEN)} older`)]
      : [];
  byId("open").replaceChildren(
    ...[...chips.keys()].sort().map((name) => chips.get(name)),
    ...older,
  );
}

function showIntention(index) {
  const text = texts.intentions[steps.intention[index]];
  byId("intention").lastChild.replaceChildren(...isolated((text || "none given").split(" ")));
  byId("intention").className = text ? "" : "none";
}

function showMoment(index) {
  const count = `${noun} ${grouped(steps.number[index])} of ${grouped(data.total)}`;
  byId("where").replaceChildren(
    element("bdi", "", whereIs(index)),
    " ",
    element("small", "", count),
  );
  const before = rowsBeside(index, -1, ROWS_BEFORE).reverse();
  const after = rowsBeside(index, 1, ROWS - before.length - 1);
  byId("around").replaceChildren(...before, rowFor(index, index), ...after);
  showExpectations(index);
  if (byId("intention")) showIntention(index);
  if (byId("open")) showOpen(index);
}
