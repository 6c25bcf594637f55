// The table: every player's piles and the stacks, with the cards that move marked.

const SHOWN_PAYOFF_CARDS = 3;
const FOUR = [0, 1, 2, 3];

/** Each frame holds only what changed. This gives the whole table at every step. */
function tablesOf(frames) {
  let table = {};
  return frames.map((frame) => (table = { ...table, ...frame }));
}

/** With null for a card that the page does not hold. */
const cardsAt = (table, place) => (table[place].match(/\S+/g) ?? []).map((card) => (card === "??" ? null : card));

/** The table as the file that `reset(options={"position": ...})` reads. */
function positionOf(table, game) {
  const player = (own) => ({
    payoff: cardsAt(table, `${own}.payoff`),
    payoff_seen: table[`${own}.payoff_seen`],
    hand: cardsAt(table, `${own}.hand`),
    discards: FOUR.map((pile) => cardsAt(table, `${own}.discards.${pile}`)),
    bonus: cardsAt(table, `${own}.bonus`),
  });
  return {
    version: game.position_version,
    rules: game.rules,
    to_move: table.to_move,
    stock: cardsAt(table, "stock"),
    cleared: cardsAt(table, "cleared"),
    builds: FOUR.map((stack) => cardsAt(table, `builds.${stack}`)),
    players: game.players.map((_, seat) => player(`players.${seat}`)),
  };
}

/** On a stack, `height` is that of the top card. */
function drawPlace(place, kind, cards, label, height) {
  const countsAs = (index) => height && height + index + 1 - cards.length;
  return html("div", { class: `place ${kind}`, "data-place": place },
    html("div", { class: "label" }, label),
    html("div", { class: "cards", style: `--count: ${cards.length}` },
      cards.map((card, index) => html("div", { style: `--index: ${index}` }, drawCard(card, countsAs(index))))));
}

function drawPlayer(game, table, seat, view, isPassed) {
  const own = `players.${seat}`;
  const [payoff, hand, bonus] = ["payoff", "hand", "bonus"].map((part) => cardsAt(table, `${own}.${part}`));
  const seen = payoff.slice(payoff.length - Math.min(table[`${own}.payoff_seen`], SHOWN_PAYOFF_CARDS));
  const isOpen = view === null || view === seat;
  const count = (cards) => html("b", {}, cards.length);
  const handPlace = drawPlace(`${own}.hand`, "hand", hand.map((card) => (isOpen ? card : null)), "hand");
  if (isPassed) handPlace.append(html("div", { class: "passed" }, "passed over"));
  return html("section", { class: table.to_move === seat ? "player to-move" : "player" },
    html("h2", {}, drawSeat(game, seat)),
    html("div", { class: "piles" },
      drawPlace(`${own}.payoff`, "fan payoff", seen, ["payoff ", count(payoff)]),
      FOUR.map((pile) => {
        const place = `${own}.discards.${pile}`;
        return drawPlace(place, "fan", cardsAt(table, place), `pile ${pile}`);
      })),
    html("div", { class: "held" },
      handPlace,
      game.rules.bonus_kings && drawPlace(`${own}.bonus`, "heap bonus", bonus, ["bonus ", count(bonus)])));
}

function drawMiddle(game, table) {
  const [stock, cleared] = [cardsAt(table, "stock"), cardsAt(table, "cleared")];
  const stacks = FOUR.slice(0, game.rules.build_stacks).map((index) => {
    const cards = cardsAt(table, `builds.${index}`);
    const place = drawPlace(`builds.${index}`, "heap", cards.slice(-3), `stack ${index}`, cards.length);
    const needed = game.rules.numbered ? cards.length + 1 : rankLabel(RANKS[cards.length]);
    place.append(html("div", { class: "needs" }, "needs ", html("b", {}, needed)));
    return place;
  });
  const stockPlace = drawPlace("stock", "heap stock", stock.slice(-3).fill(null), ["stock ", html("b", {}, stock.length)]);
  if (game.rules.recycle === "when_empty") {
    stockPlace.append(html("div", { class: "needs" }, `${cleared.length} cleared`));
  }
  return html("section", { class: "middle", "aria-label": "the stacks" }, stockPlace, stacks);
}

class Table {
  constructor(game) {
    this.game = game;
    this.node = html("div", { class: game.rules.numbered ? "felt of-numbers" : "felt" });
    new ResizeObserver(() => this.drawArrows()).observe(this.node);
  }

  /** `moves` has those to point out, by their colour: the one `played`, and a `better` one. */
  show(table, view, near, moves, lastMove) {
    this.moves = Object.entries(moves).filter(([, move]) => move);
    this.arrows = svg("svg", { class: "arrows", "aria-hidden": "true" });
    const [own, ...others] = this.game.players
      .map((_, place, seats) => (near + place) % seats.length)
      .map((seat) => drawPlayer(this.game, table, seat, view, lastMove?.passed.includes(seat)));
    refill(this.node,
      others.length > 1 ? html("div", { class: `others of-${others.length}` }, others) : others,
      drawMiddle(this.game, table),
      own,
      this.arrows);
    if (lastMove) this.landed(lastMove)?.classList.add("landed");
    for (const [colour, move] of this.moves) {
      for (const card of this.leaving(move)) card.classList.add(colour);
    }
    this.drawArrows();
  }

  place(place) {
    return this.node.querySelector(`[data-place="${place}"] .cards`);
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

  /** Slides the card that has just moved in from where it was. */
  slide(move, from) {
    const card = this.landed(move);
    if (!card || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const to = this.centre(card);
    const start = { transform: `translate(${from.x - to.x}px, ${from.y - to.y}px)`, zIndex: 3 };
    card.parentNode.animate([start, { transform: "none", zIndex: 3 }], { duration: 220, easing: "ease-out" });
  }

  origin(move) {
    return this.centre(this.leaving(move)[0] ?? this.place(move.from));
  }

  centre(node) {
    const [box, felt] = [node.getBoundingClientRect(), this.node.getBoundingClientRect()];
    const height = Math.min(box.height, 1.4 * box.width); // An empty pile is taller than its slot.
    return { x: box.left - felt.left + box.width / 2, y: box.top - felt.top + height / 2 };
  }

  drawArrows() {
    if (!this.node.isConnected || !this.arrows) return;
    refill(this.arrows, this.moves.map(([colour, move]) => {
      const [from, to] = [this.origin(move), this.centre(this.landed(move) ?? this.place(move.to))];
      const [dx, dy] = [to.x - from.x, to.y - from.y];
      const length = Math.hypot(dx, dy);
      const transform = `translate(${from.x} ${from.y}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`;
      const d = `M12-2.5H${length - 18}v-6.5L${length} 0l-18 9v-6.5H12z`;
      return svg("path", { class: colour, d, transform });
    }));
  }
}
