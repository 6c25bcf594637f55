// What a board says under its table: the last move, what is awaited, or what the person may do.

const PATIENCE_MS = 4000;
const COMPILING = " The first time after an install, it waits for the compiler.";

function tellMove({ game, tables }, index) {
  const [move, after] = [game.moves[index], tables[index + 1]];
  return [drawSeat(game, tables[index].to_move), ": ", withCards(move.text),
    move.to.startsWith("builds") && after[move.to] === "" && ", which completes it",
    move.passed.map((seat) => [". ", drawSeat(game, seat), " is passed over"])];
}

function promptFor(board, failure) {
  const { play, review, game, tables, staged, picker: { picked } } = board;
  const index = board.shown - game.first;
  const isOthers = index > 0 && tables[index - 1].to_move !== board.seat;
  const mover = drawSeat(game, tables[index].to_move);
  const slowly = performance.now() - board.since >= PATIENCE_MS;
  if (!board.isShownWhole) return isOthers ? tellMove(board, index - 1) : [mover, " plays."];
  if (review) {
    const progress = review.done > 0 ? `: ${review.done} of ${review.total} moves.` : [".", slowly && COMPILING];
    return [html("b", {}, `${review.result}. `), failure || ["The review is being made", progress]];
  }
  if (play.is_held_up && (!play.choices || play.wants_hint)) return "An agent of the last game must end its turn first.";
  const mayCompile = index < 12 && /^(planner|champion|search)-v/.test(game.players[tables[index].to_move]);
  if (!play.choices) return failure || [mover, " is thinking.", slowly && mayCompile && COMPILING];
  if (staged) return promptForStaged(staged, play.choices);
  if (picked) return promptForPicked(picked);
  if (play.wants_hint) return ["The judge is thinking.", slowly && COMPILING];
  if (play.hint) return ["The judge would ", withCards(play.hint.text), "."];
  return failure || [html("b", {}, "Your turn. "), "Tap a card and then its place, or drag it there.",
    play.save_failure && html("b", { class: "problem" }, " It is not being saved.")];
}

function promptForStaged(staged, choices) {
  const payoff = choices.find((choice) => choice.from.endsWith("payoff"));
  const canPlay = Object.values(payoff.targets).some(isLegal) && staged.from !== payoff.from;
  return [html("b", {}, "End turn"), " to ", withCards(staged.text), ".",
    canPlay && html("b", { class: "problem" }, " You can still play your payoff card.")];
}

function promptForPicked({ card, targets }) {
  const moves = Object.values(targets).filter(isLegal);
  if (moves.length === 0) {
    const reasons = new Set(Object.keys(targets).filter((place) => place.startsWith("builds")).map((place) => targets[place].refusal));
    return reasons.size === 1 ? withCards(sentence([...reasons][0])) : ["No stack takes ", drawChip(card), " now."];
  }
  const twin = moves.find((move) => !move.cards.includes(card))?.cards[0];
  return ["Put ", drawChip(card), " on a lit place.",
    twin && [" Cards of one rank play alike, and ", drawChip(twin), " goes first."],
    !twin && moves.some((move) => move.ends_turn) && " A discard ends your turn."];
}
