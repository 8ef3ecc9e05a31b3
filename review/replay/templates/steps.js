// The log's steps, unpacked into columns. An index counts the steps that the page holds.

const [BEGIN, PERCEPT, SENSE, CARRIED] = [0, 1, 2, 3];
const PER_BIT = 1024;
const NEVER = 65535;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

async function inflated(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function unpacked({ least, rising, bytes }) {
  const planes = new Uint8Array(await (await inflated(bytes)).arrayBuffer());
  const size = data.size;
  const column = new Float64Array(size).fill(least);
  for (let start = 0, worth = 1; start < planes.length; start += size, worth *= 256) {
    for (let i = 0; i < size; i++) column[i] += worth * planes[start + i];
  }
  if (rising) for (let i = 1; i < size; i++) column[i] += column[i - 1];
  return column;
}

const steps = Object.fromEntries(
  await Promise.all(
    Object.entries(data.columns).map(async ([name, packed]) => [name, await unpacked(packed)]),
  ),
);
const texts = await (await inflated(data.texts)).json();

const chance = (code) => (code === NEVER ? 0 : 2 ** (-code / PER_BIT));
const wordsOf = (percept) => texts.percepts[percept].split("\t");

/** Return the next percept in a direction, 1 or -1, that passes a test; or else undefined. */
function seek(from, direction, passes = () => true) {
  for (let i = from + direction; i >= 0 && i < data.size; i += direction) {
    if (steps.role[i] === PERCEPT && passes(i)) return i;
  }
}

/** Return how many of some rising values are below this one. */
function countBelow(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Return the percept that has this number in the log, or the nearest that the page holds. */
function numbered(number) {
  const index = countBelow(steps.number, number);
  const [before, after] = [seek(index, -1), seek(index - 1, 1)];
  if (before === undefined || after === undefined) return before ?? after;
  return number - steps.number[before] < steps.number[after] - number ? before : after;
}

/** Return the steps whose sensations are open once this one has come, the latest first. */
function openAt(index) {
  const { step, lasting, episode } = steps;
  const open = [];
  for (let i = index; i >= 0 && episode[i] === episode[index]; i--) {
    if (step[i] + lasting[i] > step[index]) open.push(i);
  }
  return open;
}
