// The reader's place, kept after the # of the address, so that Back, a reload and a link all find it.

const LEAST_MS_BETWEEN_WRITES = 150; // Browsers refuse a page that rewrites its address faster.

class Address {
  /** `onChange` is called when the reader goes back or forward, or edits the address. */
  constructor(onChange) {
    // A notebook makes its frames anew at a reload, and they have no address to come back to.
    this.key = window.frameElement && `spite-page-${document.documentElement.dataset.checksum}`;
    const kept = this.key && sessionStorage.getItem(this.key);
    if (kept && !location.hash) this.write("replaceState", kept);
    addEventListener("hashchange", () => {
      this.waiting = null;
      this.keep();
      onChange();
    });
  }

  /** The whole number of that name, or else null. */
  number(name) {
    const text = this.text(name);
    return /^\d+$/.test(text) ? Number(text) : null;
  }

  text(name) {
    return new URLSearchParams(location.hash.slice(1)).get(name);
  }

  /** A place that Back returns from. Parts that are null or missing are left out. */
  go(parts) {
    this.flush();
    if (hashOf(parts) !== (location.hash || "#")) this.write("pushState", hashOf(parts));
  }

  /** A place that stands in for the present one, as after a single step. */
  replace(parts) {
    this.waiting = hashOf(parts);
    if (!this.timer) this.flush();
  }

  flush() {
    this.timer = clearTimeout(this.timer);
    if (!this.waiting) return;
    this.write("replaceState", this.waiting);
    this.waiting = null;
    this.timer = setTimeout(() => this.flush(), LEAST_MS_BETWEEN_WRITES);
  }

  write(how, hash) {
    // In full, since a notebook's frame would read a bare # as the notebook's own address.
    history[how](null, "", location.href.split("#")[0] + hash);
    this.keep();
  }

  keep() {
    if (this.key) sessionStorage.setItem(this.key, location.hash);
  }
}

const hashOf = (parts) => `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => (value ?? null) !== null))}`;
