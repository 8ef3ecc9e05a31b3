// The connection. Once in the game, it comes back by itself after a reload or a drop. It never
// begins another visit unasked, where half a command would be taken for a name.

const CONNECT_SECONDS = 10;
const RETRY_SECONDS = [0.25, 1, 2, 4];
const KEY = `visit ${location.pathname}`;

// A browser may forbid storage. Then only a reload loses the visit.
function stored(token) {
  try {
    if (token !== undefined) sessionStorage.setItem(KEY, token);
    return sessionStorage.getItem(KEY) ?? "";
  } catch {
    return token ?? "";
  }
}

export class Visit {
  #socket;
  #timer;
  #offered = ""; // the server's token, which is worth keeping once the player has entered
  #token = stored();
  #seen = 0;
  #failures = 0;
  #patience; // the seconds of silence that mean a dead line
  state;

  // The states are connecting, open, retrying, unreachable, closed, and expired: closed while away.
  constructor(onFrame, onState) {
    this.onFrame = onFrame;
    this.onState = onState;
  }

  connect() {
    if (this.state !== "retrying") this.#become("connecting");
    const url = new URL("play", location.href.replace(/^http/, "ws"));
    this.#socket = new WebSocket(url, this.#token ? [`resume.${this.#token}.${this.#seen}`] : []);
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => this.#lose();
    this.#after(CONNECT_SECONDS, () => this.#lose());
  }

  keep() {
    if (this.#token !== this.#offered) this.#token = stored(this.#offered);
  }

  send(text) {
    this.#socket.send(text);
  }

  #receive(frame) {
    this.#patience = frame.patience ?? this.#patience;
    this.#after(this.#patience, () => this.#lose());
    if (frame.token) {
      this.#offered = frame.token;
      this.#failures = 0;
      this.#become("open");
    } else if (frame.number) {
      this.#seen = frame.number;
      this.onFrame(frame);
    } else if (frame.ended) {
      const expired = this.#token && this.state !== "open";
      this.#hangUp();
      this.#token = stored("");
      this.#become(expired ? "expired" : "closed");
    }
  }

  #lose() {
    this.#hangUp();
    if (this.#token) {
      this.#after(RETRY_SECONDS[this.#failures++] ?? RETRY_SECONDS.at(-1), () => this.connect());
      this.#become("retrying");
    } else {
      this.#become(this.state === "open" ? "closed" : "unreachable");
    }
  }

  #hangUp() {
    clearTimeout(this.#timer);
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close(4000); // any code but 1000, which would tell the server not to wait
  }

  #after(seconds, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, seconds * 1000);
  }

  #become(state) {
    this.state = state;
    this.onState(state);
  }
}
