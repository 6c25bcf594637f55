// Reading the tables of frames.py.

const FOUR = [0, 1, 2, 3];

/** Each frame holds only what changed. This gives the whole table at every step. */
function tablesOf(frames) {
  let table = {};
  return frames.map((frame) => (table = { ...table, ...frame }));
}

/** With null for a card that the page does not hold. */
const cardsAt = (table, place) => (table[place].match(/\S+/g) ?? []).map((card) => (card === "??" ? null : card));

/** Those of a payoff pile that have been face up. */
function seenPayoff(table, own) {
  const payoff = cardsAt(table, `${own}.payoff`);
  return payoff.slice(payoff.length - table[`${own}.payoff_seen`]);
}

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
