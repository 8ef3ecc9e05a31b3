// Joins the connection to the panes, the buttons and the keyboard.

import { $, blocks, Chart, element, styled, Transcript } from "./panes.js";
import { Visit } from "./visit.js";

const BUTTON = "\x01"; // marks a command that the server must not take for a password
const DOUBLE_TAP_MS = 400;
const KIND_STYLES = { A: "title", E: "thing", "+": "good", "-": "danger" };
const NOTICES = {
  connecting: () => "Connecting…",
  open: () => "",
  retrying: () => "The connection is lost. Trying again…",
  unreachable: () => `The server did not answer at ${new Date().toLocaleTimeString()}.`,
  closed: () => "Disconnected.",
  expired: () => "Disconnected.",
  moved: () => "Another tab has taken over this visit.",
};
const EXPIRED =
  "Your visit ended while you were away. Only what a registered character keeps is left of it.";

const command = $("command");
const prose = new Transcript($("prose"));
const percepts = new Transcript($("percepts"));
const chart = new Chart($("map"));
const visit = new Visit(receive, showState);
const history = [];
let recalled = 0;
let draft = ""; // the line that was being typed before the history was called up

const isSecret = () => command.type === "password";

function perceptRows([name, { t, kind, name: word, args }]) {
  if (name === "Percept.Header") return [element("p", "hint", "new episode")];
  if (name !== "Percept.Event") return [];
  const spans = [
    ["hint", `${t.toFixed(1).padStart(7)} `],
    [KIND_STYLES[kind], `${kind} `],
    ["plain", [word, ...args].join(" ")],
  ];
  return [element("p", "", ...styled(spans))];
}

function shortcutButton(text) {
  const button = element("button", text.split(" ")[0], text.replace(/^go /, "").replaceAll("_", " "));
  button.onclick = () => send(text, BUTTON);
  // A tap that comes at once was aimed at the button that was here before.
  button.disabled = true;
  setTimeout(() => (button.disabled = false), DOUBLE_TAP_MS);
  return button;
}

const packages = {
  "Room.Info": ({ name }) => ($("place").textContent = name),
  "Room.Map"(lines) {
    $("map").closest("aside").classList.toggle("mapless", !lines.length);
    chart.draw(lines);
  },
  "Char.Shortcuts": (texts) => $("exits").replaceChildren(...texts.map(shortcutButton)),
  "Char.Vitals"({ hp, maxhp }) {
    const bands = { low: maxhp / 3, high: (2 * maxhp) / 3, optimum: maxhp };
    Object.assign($("health"), { max: maxhp, value: hp, ...bands, hidden: maxhp === 1 });
    visit.keep();
  },
};

function receive(frame) {
  if ("hidden" in frame) {
    if (isSecret() && !frame.hidden) command.value = "";
    command.type = frame.hidden ? "password" : "text";
    enableButtons();
    return;
  }
  prose.append(blocks(frame.lines));
  percepts.append(frame.messages.flatMap(perceptRows));
  for (const [name, value] of frame.messages) packages[name]?.(value);
  if (frame.prompt) $("prompt").replaceChildren(...styled(frame.prompt[0]));
  $("prose").classList.toggle("colourless", !frame.colour);
}

function enableButtons() {
  $("exits").disabled = isSecret() || visit.state !== "open";
}

// The line keeps the focus throughout, so that no key meant for a command presses anything.
function showState(state, doubtful) {
  const over = ["unreachable", "closed", "expired", "moved"].includes(state);
  $("notice").textContent = NOTICES[state]();
  $("status").hidden = state === "open";
  $("reconnect").hidden = !over;
  enableButtons();
  if (!over) return;
  for (const id of ["prompt", "exits", "place", "map"]) $(id).replaceChildren();
  $("health").hidden = true;
  const justLoaded = !$("prose").childElementCount;
  const lost = doubtful.map((text) => text.replace(BUTTON, "")).filter(Boolean);
  prose.append(lost.map((text) => element("p", "danger", `This may not have arrived: ${text}`)));
  if (state !== "expired") return;
  prose.append([element("p", "danger", EXPIRED)]);
  if (justLoaded) begin();
}

function begin() {
  Object.assign(command, { value: "", type: "text" });
  command.focus();
  prose.follow();
  visit.connect();
}

function send(text, mark = "") {
  if (!isSecret()) prose.append([element("p", "typed", `› ${text}`)]);
  prose.follow();
  percepts.follow();
  visit.send(mark + text, isSecret());
}

$("entry").onsubmit = (event) => {
  event.preventDefault();
  if (visit.state !== "open") return;
  const text = command.value;
  if (text && !isSecret() && text !== history.at(-1)) history.push(text);
  recalled = history.length;
  command.value = "";
  send(text);
};

command.onkeydown = (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || isSecret() || event.isComposing) return;
  event.preventDefault();
  if (recalled === history.length) draft = command.value;
  recalled = Math.max(0, Math.min(history.length, recalled + step));
  command.value = history[recalled] ?? draft;
};

// Typing goes to the line from anywhere, and a tap on a button leaves a phone's keyboard as it is.
document.onkeydown = ({ key, target, ctrlKey, metaKey }) => {
  const pressesButton = key === " " && target instanceof HTMLButtonElement;
  if (key?.length === 1 && !ctrlKey && !metaKey && !pressesButton) command.focus();
};
$("exits").onmousedown = (event) => event.preventDefault();
$("prose").onclick = () => getSelection().isCollapsed && command.focus();
$("reconnect").onclick = begin;
begin();
