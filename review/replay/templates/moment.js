// One moment: the percepts around it, the open sensations, and what each model expected.

const [ROWS_BEFORE, ROWS_AFTER] = [8, 4];
const MOST_OPEN = 200;

const isGap = (before, after) => steps.step[after] - steps.step[before] > 1 || steps.role[before] === CARRIED;

function given(model, index) {
  const share = chance(steps[`given${model}`][index]);
  return share === 0 && steps.novel[index] ? "new" : percent(share);
}

function rowFor(index, now) {
  const role = steps.role[index];
  if (role === BEGIN) return element("li", "divider", element("bdi", "", episodeName(index)));
  const sameTime = steps.role[index - 1] !== BEGIN && steps.millis[index] === steps.millis[index - 1];
  const time = element("time", sameTime && index !== now ? "same" : "", timeOf(index));
  const row = element("li", index === now ? "current" : index > now ? "later" : "", time, spelled(steps.percept[index]));
  row.classList.toggle("own", steps.own[index] === 1);
  if (role === PERCEPT) {
    const bar = element("span", "bar", given(data.guide, index));
    bar.style.setProperty("--surprise", `${100 * (1 - chance(steps[`given${data.guide}`][index]))}%`);
    row.append(bar);
    row.dataset.index = index;
  }
  return row;
}

/** Return so many rows on one side of a moment, the nearest first. Past a gap they are blank. */
function rowsBeside(now, direction, count) {
  const rows = [];
  for (let i = now + direction; i >= 0 && i < data.size && rows.length < count; i += direction) {
    if (isGap(Math.min(i, i - direction), Math.max(i, i - direction)) || steps.role[i] === CARRIED) {
      rows.push(element("li", "divider", "left out of this page"));
      break;
    }
    if (steps.role[i] !== SENSE) rows.push(rowFor(i, now));
  }
  while (rows.length < count) rows.push(element("li", ""));
  return rows;
}

function showExpectations(index) {
  [...byId("expected").tBodies[0].rows].forEach(({ cells: [, expected, confidence, gave] }, model) => {
    const favourite = steps[`favourite${model}`][index];
    const code = steps[`given${model}`][index];
    const right = !favourite && code !== NEVER && !(data.closed && steps.novel[index]);
    const guess = right ? steps.percept[index] : favourite;
    expected.replaceChildren(guess ? spelled(guess) : "no guess");
    expected.className = right ? "right" : guess ? "wrong" : "none";
    expected.title = guess ? expected.textContent : "";
    confidence.textContent = guess ? percent(chance(right ? code : steps[`confidence${model}`][index])) : "";
    gave.textContent = given(model, index);
  });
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
  const older = open.length > MOST_OPEN ? [element("li", "", `and ${grouped(open.length - MOST_OPEN)} older`)] : [];
  byId("open").replaceChildren(...[...chips.keys()].sort().map((name) => chips.get(name)), ...older);
}

function showMoment(index) {
  const count = `${noun} ${grouped(steps.number[index])} of ${grouped(data.total)}`;
  byId("where").replaceChildren(element("bdi", "", whereIs(index)), " ", element("small", "", count));
  byId("around").replaceChildren(
    ...rowsBeside(index, -1, ROWS_BEFORE).reverse(),
    rowFor(index, index),
    ...rowsBeside(index, 1, ROWS_AFTER),
  );
  showExpectations(index);
  if (byId("open")) showOpen(index);
}
