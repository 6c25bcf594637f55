// The table: every player's piles and the stacks, with the cards that move marked.

const SLIDE_MS = 260;

class Table {
  /** `onDraw` is called whenever the places have been drawn anew. */
  constructor(onDraw = () => {}) {
    this.onDraw = onDraw;
    this.felt = html("div", { class: "felt", onclick: (event) => this.open(event) });
    this.node = html("div", { class: "stage" }, this.felt);
    // The root is as tall as the page, so only this probe sees the screen's height change.
    this.node.append(html("div", { class: "screen" }));
    const observer = new ResizeObserver(() => requestAnimationFrame(() => this.fit()));
    for (const each of [this.node, this.node.lastChild]) observer.observe(each);
  }

  /** A scene as in places.js, and who sits `near`. Its moves are the one `played`, and a `better` one. */
  show(scene) {
    this.scene = scene;
    if (this.layout) this.draw();
    else this.fit();
  }

  fit() {
    if (!this.node.isConnected || !this.scene) return;
    const size = `${this.node.clientWidth} by ${screenHeight()}`;
    if (size === this.size) return this.drawArrows();
    this.size = size;
    fitToScreen(this.node, this.scene.game, (layout) => {
      const isNewShape = layout.far !== this.layout?.far;
      this.layout = layout;
      this.felt.className = `felt${layout.isNarrow ? " narrow" : ""}`;
      for (const name of ["card", "farCard"]) this.felt.style.setProperty(`--${name}`, `${layout[name]}px`);
      for (const name of ["deep", "farDeep", "across"]) this.felt.style.setProperty(`--${name}`, layout[name]);
      if (isNewShape) this.drawPlaces();
    });
    this.draw();
  }

  drawPlaces() {
    const { scene, layout: { far, deep, farDeep } } = this;
    const [own, ...others] = seatsFrom(scene.game.players, scene.near);
    const look = { full: { deep }, panels: { deep: farDeep, isFar: true }, rows: { deep: 1, isFar: true, corners: true } }[far];
    this.arrows = svg("svg", { class: "arrows", "aria-hidden": "true" });
    refill(this.felt,
      html("div", { class: `others ${far}` }, others.map((seat) => drawPlayer(scene, seat, look))),
      drawMiddle(scene),
      drawPlayer(scene, own, { deep }),
      this.arrows);
  }

  draw() {
    const openers = () => [...this.felt.querySelectorAll(".opener")];
    const focused = openers().indexOf(document.activeElement);
    this.drawPlaces();
    openers()[focused]?.focus({ preventScroll: true });
    if (this.scene.lastMove) this.landed(this.scene.lastMove)?.classList.add("landed");
    this.pointOut(this.scene.moves);
    this.animate();
    this.onDraw();
  }

  /** Marks these moves in place of the scene's own. */
  pointOut(moves) {
    this.scene.moves = moves;
    for (const card of this.felt.querySelectorAll(".played, .better")) card.classList.remove("played", "better");
    for (const [colour, move] of Object.entries(moves)) {
      for (const card of move ? this.leaving(move) : []) card.classList.add(colour);
    }
    this.drawArrows();
  }

  open({ target, defaultPrevented }) {
    const section = target.closest(".player, .middle");
    if (defaultPrevented || !target.closest(".place, .opener, .rows .player")) return;
    const seat = section.dataset.seat && Number(section.dataset.seat);
    listCards(this.scene, seat, target.closest(".place")?.dataset.place);
  }

  place(place) {
    return this.felt.querySelector(`[data-place="${place}"] .cards`);
  }

  /** None in a hidden hand, where a card's place would give its rank away. */
  leaving(move) {
    const cards = [...this.place(move.from).querySelectorAll(".card")].reverse();
    const found = [];
    for (const wanted of move.cards) {
      found.push(cards.find((card) => card.dataset.card === wanted && !found.includes(card)));
    }
    return found.filter(Boolean);
  }

  /** None if the card completed a stack, which has left the table. */
  landed(move) {
    return this.place(move.to).lastChild?.firstChild;
  }

  /** Shows the scene after a move, whose card slides in from where it was. */
  showMoved(scene, move, from = this.origin(move)) {
    this.sliding = { move, from, began: performance.now() };
    this.show(scene);
  }

  /** A slide goes on across a new drawing of the same move. */
  animate() {
    const { move, from, began } = this.sliding ?? {};
    const card = move && move.text === this.scene.lastMove?.text && this.landed(move);
    const elapsed = performance.now() - began;
    if (!card || elapsed > SLIDE_MS || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const to = this.centre(card);
    const start = { transform: `translate(${from.x - to.x}px, ${from.y - to.y}px)`, zIndex: 3 };
    card.parentNode.animate([start, { transform: "none", zIndex: 3 }], { duration: SLIDE_MS, delay: -elapsed, easing: "ease-out" });
  }

  origin(move) {
    return this.centre(this.leaving(move)[0] ?? this.place(move.from));
  }

  centre(node) {
    const [box, felt] = [node.getBoundingClientRect(), this.felt.getBoundingClientRect()];
    const height = Math.min(box.height, 1.4 * box.width); // An empty pile is taller than its slot.
    return { x: box.left - felt.left + box.width / 2, y: box.top - felt.top + height / 2 };
  }

  drawArrows() {
    const moves = Object.entries(this.scene.moves).filter(([, move]) => move);
    refill(this.arrows, moves.map(([colour, move]) => {
      const [from, to] = [this.origin(move), this.centre(this.landed(move) ?? this.place(move.to))];
      const [dx, dy] = [to.x - from.x, to.y - from.y];
      // A head in the middle of a mere corner would hide its rank.
      const length = Math.hypot(dx, dy) - (this.place(move.to).matches(".corners") ? 9 : 0);
      const transform = `translate(${from.x} ${from.y}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`;
      const d = `M12-2.5H${length - 18}v-6.5L${length} 0l-18 9v-6.5H12z`;
      return svg("path", { class: colour, d, transform });
    }));
  }
}
