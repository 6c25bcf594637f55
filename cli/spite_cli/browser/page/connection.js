// Keeps the page in step with the server, which alone holds the game. Every tab asks for itself.

const [BUSY_POLL_MS, IDLE_POLL_MS] = [80, 700];

const onServer = (name) => location.pathname.replace(/\/?$/, "/") + name;
const download = (label, file) => html("a", { class: "button", href: onServer(file), download: `spite-${file}` }, label);

class Refusal extends Error {}

class Connection {
  /** `onState` is given each newer state, and `onReach` whether the server answers, when that changes. */
  constructor(onState, onReach) {
    Object.assign(this, { onState, onReach, isReached: true });
    this.poll();
  }

  /** Fails with a `Refusal`, whose message is for the reader. */
  async ask(name, content) {
    let response, text;
    try {
      response = await fetch(onServer(name), content && {
        method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content),
      });
      text = await response.text();
    } catch {
      response = null;
    }
    // A server that has been started again has another token.
    const isReached = response !== null && response.status !== 403;
    if (isReached !== this.isReached) this.onReach((this.isReached = isReached));
    if (!response?.ok) throw new Refusal(isReached ? text : "the server does not answer");
    return JSON.parse(text);
  }

  /** A command for the game as it is shown. It is never sent again, and the server takes it only once. */
  async command(name, content = {}) {
    try {
      this.take(await this.ask(name, { number: this.state.number, ...content }));
    } finally {
      this.pollSoon();
    }
  }

  take(state) {
    if (state && state.revision > (this.state?.revision ?? -1)) this.onState((this.state = state));
  }

  async poll() {
    try {
      this.take(await this.ask(`state?after=${this.state?.revision}`));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    } finally {
      this.pollSoon();
    }
  }

  pollSoon() {
    const { play, review } = this.state ?? {};
    const isBusy = review ? !review.game && !review.failure : play && !play.failure && (!play.choices || play.wants_hint);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.poll(), isBusy && this.isReached ? BUSY_POLL_MS : IDLE_POLL_MS);
  }
}

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
