// The places on the table, and the list of all their known cards that a tap opens.
// A `scene` is the `game`, its `table`, whose `view` it is, the `moves` to point out and the `lastMove`.
// A `look` is how many cards `deep` a pile is drawn, and whether only their `corners` are.

const count = (cards) => html("b", {}, cards.length);

function handIn({ table, view }, seat) {
  return cardsAt(table, `players.${seat}.hand`).map((card) => (view === null || view === seat ? card : null));
}

/** On a stack, `height` is that of the top card. */
function drawCards(cards, { height, corners, first = 0 } = {}) {
  const countsAs = (index) => height && height + index + 1 - cards.length;
  return html("div", { class: corners ? "cards corners" : "cards", style: `--count: ${cards.length}` },
    cards.map((card, index) => html("div", { style: `--index: ${first + index}` }, drawCard(card, countsAs(index), corners))));
}

function drawPlace(place, kind, label, ...content) {
  return html("div", { class: `place ${kind}`, "data-place": place }, html("div", { class: "label" }, label), content);
}

/** The top cards, each so that it can be read, under a count of those that there is no room for. */
function drawFan(place, kind, label, cards, { deep, corners }) {
  const shown = cards.length > deep ? cards.slice(-Math.max(deep - 1, 1)) : cards;
  const more = cards.length - shown.length;
  return drawPlace(place, `fan ${kind}`, label,
    drawCards(shown, { corners, first: more > 0 && deep > 1 ? 1 : 0 }),
    more > 0 && html("button", { type: "button", class: "more", "aria-label": `+${more} cards beneath` }, html("span", {}, `+${more}`)));
}

/** The Kings lie in no order, so the one that is about to be played lies on top. */
function drawBonus({ table, moves, nextBonus }, place, corners) {
  const kings = cardsAt(table, place);
  const leaving = Object.values(moves).find((move) => move?.from === place)?.cards[0] ?? nextBonus;
  const sorted = kings.toSorted((one, other) => (one === leaving) - (other === leaving));
  return drawPlace(place, "heap bonus", [html("span", {}, "bonus "), count(kings)], drawCards(sorted.slice(corners ? -1 : -3), { corners }));
}

function drawPlayer(scene, seat, look) {
  const { game, table, lastMove } = scene;
  const own = `players.${seat}`;
  const payoff = cardsAt(table, `${own}.payoff`);
  const seen = seenPayoff(table, own);
  const opener = html("button", { type: "button", class: "opener", title: "List these cards" }, drawSeat(game, seat));
  return html("section", { class: table.to_move === seat ? "player to-move" : "player", "data-seat": seat },
    html("h2", {}, opener),
    html("div", { class: "piles" },
      drawFan(`${own}.payoff`, "payoff", [html("span", {}, "payoff "), count(payoff)], seen.length > 0 ? seen : payoff.slice(-1), look),
      FOUR.map((pile) => {
        const place = `${own}.discards.${pile}`;
        return drawFan(place, "discards", html("span", {}, `pile ${pile}`), cardsAt(table, place), look);
      })),
    html("div", { class: "held" },
      drawPlace(`${own}.hand`, "hand", "hand",
        drawCards(handIn(scene, seat), { corners: look.isFar }),
        lastMove?.passed?.includes(seat) && html("div", { class: "passed" }, "passed over")),
      game.rules.bonus_kings && drawBonus(scene, `${own}.bonus`, look.corners)));
}

function drawMiddle({ game, table }) {
  const [stock, cleared] = [cardsAt(table, "stock"), cardsAt(table, "cleared")];
  const stacks = FOUR.slice(0, game.rules.build_stacks).map((index) => {
    const cards = cardsAt(table, `builds.${index}`);
    const needed = game.rules.numbered ? (cards.length % 12) + 1 : rankLabel(RANKS[cards.length % 12]);
    return drawPlace(`builds.${index}`, "heap stack", `stack ${index}`,
      drawCards(cards.slice(-3), { height: cards.length }),
      html("div", { class: "needs" }, "needs ", html("b", {}, needed)));
  });
  const opener = html("button", { type: "button", class: "opener", title: "List the cards of the stacks" }, "stock ", count(stock));
  return html("section", { class: "middle", "aria-label": "the stacks" },
    drawPlace("stock", "heap stock", opener,
      drawCards(stock.slice(-3).fill(null)),
      game.rules.recycle === "when_empty" && html("div", { class: "needs" }, `${cleared.length} cleared`)),
    stacks);
}

/** Every known card of a seat, or for undefined of the middle. The `tapped` place is marked. */
function listCards(scene, seat, tapped) {
  const { game, table } = scene;
  const row = (place, label, cards, more = {}) => html("div", { class: place === tapped ? "listed tapped" : "listed", "data-listed": place },
    html("h3", {}, label, more.note && html("small", {}, more.note)),
    cards.length > 0 ? drawCards(cards, more) : html("p", { class: "quiet" }, "empty"));
  const whole = (place, label) => row(place, label, cardsAt(table, place));
  const own = `players.${seat}`;
  const ofSeat = () => {
    const unseen = cardsAt(table, `${own}.payoff`).length - table[`${own}.payoff_seen`];
    return [
      row(`${own}.payoff`, "payoff", seenPayoff(table, own), { note: unseen > 0 && `over ${unseen} face down` }),
      FOUR.map((pile) => whole(`${own}.discards.${pile}`, `pile ${pile}`)),
      row(`${own}.hand`, "hand", handIn(scene, seat)),
      game.rules.bonus_kings && whole(`${own}.bonus`, "bonus")];
  };
  const ofMiddle = () => [
    FOUR.slice(0, game.rules.build_stacks).map((index) => {
      const cards = cardsAt(table, `builds.${index}`);
      return row(`builds.${index}`, `stack ${index}`, cards, { height: cards.length });
    }),
    game.rules.recycle === "when_empty" && row("stock", "cleared", cardsAt(table, "cleared"))];
  const dialog = showDialog(seat === undefined ? "The stacks" : drawSeat(game, seat),
    html("p", { class: "quiet" }, "Each pile reads from its bottom card to its top."),
    seat === undefined ? ofMiddle() : ofSeat());
  dialog.querySelector(".tapped")?.scrollIntoView({ block: "nearest" });
}
