// The connection. Once in the game, it comes back by itself after a reload or a drop. It never
// begins another visit unasked, where half a command would be taken for a name.

const CONNECT_SECONDS = 10;
const RETRY_SECONDS = [0.25, 1, 2, 4];
const KEY = `visit ${location.pathname}`;

const NO_VISIT = { token: "", received: 0, unconfirmed: [] };

// A browser may forbid storage. Then only a reload loses the visit.
function stored(visit) {
  try {
    if (visit) sessionStorage.setItem(KEY, JSON.stringify(visit));
    return JSON.parse(sessionStorage.getItem(KEY)) ?? NO_VISIT;
  } catch {
    return NO_VISIT;
  }
}

export class Visit {
  #socket;
  #timer;
  #offered = ""; // the server's token, which is worth keeping once the player has entered
  #token = stored().token;
  #seen = 0;
  #received = stored().received; // how many lines the server is known to have
  #unconfirmed = [...stored().unconfirmed]; // those sent since
  #failures = 0;
  #patience; // the seconds of silence that mean a dead line
  state;

  // The states are connecting, open, retrying, unreachable, closed, expired (closed while away) and
  // moved (to another tab). With each come the lines that an ended visit may never have had.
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
    this.#token = this.#offered;
    this.#store();
  }

  send(text, secret) {
    this.#unconfirmed.push({ text, secret });
    this.#store();
    this.#socket.send(text);
  }

  // A password is never stored. The blank line that stands for it cancels the question.
  #store() {
    if (!this.#token) return;
    const unconfirmed = this.#unconfirmed.map((it) => (it.secret ? { ...it, text: "" } : it));
    stored({ token: this.#token, received: this.#received, unconfirmed });
  }

  #receive(frame) {
    this.#patience = frame.patience ?? this.#patience;
    this.#after(this.#patience, () => this.#lose());
    if (frame.received > this.#received) {
      this.#unconfirmed.splice(0, frame.received - this.#received);
      this.#received = frame.received;
      this.#store();
    }
    if (frame.token) {
      this.#offered = frame.token;
      this.#failures = 0;
      for (const { text } of this.#unconfirmed) this.#socket.send(text);
      this.#become("open");
    } else if (frame.number) {
      this.#seen = frame.number;
      this.onFrame(frame);
    } else if (frame.ended) {
      const expired = this.#token && this.state !== "open";
      this.#hangUp();
      this.#end(frame.moved ? "moved" : expired ? "expired" : "closed");
    }
  }

  #lose() {
    this.#hangUp();
    if (this.#token) {
      this.#after(RETRY_SECONDS[this.#failures++] ?? RETRY_SECONDS.at(-1), () => this.connect());
      this.#become("retrying");
    } else {
      this.#end(this.state === "open" ? "closed" : "unreachable");
    }
  }

  #end(state) {
    const doubtful = this.#unconfirmed.splice(0).filter((it) => !it.secret);
    this.#token = "";
    this.#received = 0;
    stored(NO_VISIT);
    this.#become(state, doubtful.map((it) => it.text));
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

  #become(state, doubtful = []) {
    this.state = state;
    this.onState(state, doubtful);
  }
}
