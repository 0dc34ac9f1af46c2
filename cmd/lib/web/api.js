// Asking the replica that served the page, and asking again.

const TIMEOUT_MS = 30000;
const PAUSE_MIN_MS = 2000;
// A slow answer is a sign of a large cluster or of many viewers, so the pause grows with it.
const PAUSE_PER_ANSWER = 4;
const PAUSE_MAX_MS = 30000;

export const session = {
  replicaId: null,
  get token() {
    return sessionStorage.getItem("token");
  },
  set token(text) {
    if (text) sessionStorage.setItem("token", text);
    else sessionStorage.removeItem("token");
  },
};

// Its `status` is 0 if the replica did not answer.
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get isPassing() {
    return this.status === 0 || this.status >= 500;
  }
}

export async function get(path) {
  const headers = session.token ? { Authorization: `Bearer ${session.token}` } : {};
  let response;
  let body;
  try {
    response = await fetch(`api/v1/${path}`, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const isJson = response.headers.get("Content-Type") === "application/json";
    body = isJson ? await response.json() : { error: await response.text() };
  } catch (error) {
    throw new Failure(0, "the replica that serves this page does not answer");
  }
  if (!response.ok) throw new Failure(response.status, body.error);
  session.replicaId = Number(response.headers.get("Waka-Replica"));
  return body;
}

// Calls `load` again and again while the page is in view, and gives each result to `show`.
export class Poll {
  constructor(load, show, refuse) {
    Object.assign(this, { load, show, refuse, round: 0, failure: null, shownMs: 0, dueMs: 0 });
  }

  // Whatever was asked before is ignored when it comes.
  async start() {
    const round = this.stop();
    const beganMs = Date.now();
    if (!this.dueMs || document.hidden) this.dueMs = beganMs;
    try {
      const result = document.hidden ? null : await this.load();
      if (round !== this.round) return;
      if (result) this.accept(result);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (round !== this.round) return;
      this.failure = error;
      if (!error.isPassing) this.refuse(error);
    }
    const tookMs = this.failure ? 0 : Date.now() - beganMs;
    const pauseMs = Math.min(Math.max(PAUSE_PER_ANSWER * tookMs, PAUSE_MIN_MS), PAUSE_MAX_MS);
    this.timer = setTimeout(() => this.start(), pauseMs);
    this.dueMs = Date.now() + pauseMs + tookMs;
  }

  accept(result) {
    this.show(result);
    this.failure = null;
    this.shownMs = Date.now();
  }

  stop() {
    clearTimeout(this.timer);
    return ++this.round;
  }

  // How long ago an answer should have come.
  get lateMs() {
    return Date.now() - this.dueMs;
  }
}
