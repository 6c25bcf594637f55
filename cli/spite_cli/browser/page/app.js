// Shows what the server's state calls for: the choice of a game, the game, or its review.

const ENDING_PAUSE_MS = 1500; // The last move, and who won, are seen before the review takes over.

const main = document.querySelector("main");
const notice = html("div", { class: "notice", role: "alert" });
const address = new Address(() => viewer && shown === viewer && follow());
const connection = new Connection(update, (isReached) => refill(notice, !isReached && drawLost()));
let [number, board, viewer, shown, endedAt] = [];
main.before(notice);

function drawLost() {
  const resume = connection.state?.play?.resume;
  return html("div", {},
    html("p", {}, html("b", {}, "The server does not answer. "), "If it has stopped, ", resume ? "your game is saved. To go on, run:" : "start it again:"),
    html("pre", { class: "command" }, resume ?? "spite play --browser"));
}

function display(screen) {
  if (shown !== screen) refill(main, (shown = screen).node);
  scrollTo(0, 0);
}

const newGameButton = () => button("New game", () => choose());

async function choose() {
  viewer?.pause();
  const [before, offers] = [number, await connection.ask("offers").catch(() => null)];
  const { play, review } = connection.state;
  const back = () => {
    display(viewer ?? board ?? waiting(review));
    update(connection.state);
  };
  if (offers && number === before) display(new Setup(connection, offers, play?.game, (play || review) && back));
}

/** For a saved game that has no table to show meanwhile. */
function waiting({ done, total, failure }) {
  return {
    node: html("div", { class: "waiting panel" },
      html("h1", {}, "The review is being made"),
      html("p", { role: "status" }, failure ?? (done > 0 ? `${done} of ${total} moves` : `The judge is starting.${COMPILING}`)),
      failure && html("div", { class: "buttons" }, button("Try again", () => connection.command("retry").catch(() => {})), newGameButton())),
  };
}

function update(state) {
  const { play, review } = state;
  const isNew = number !== undefined && state.number !== number;
  if (state.number !== number) {
    board?.stop();
    viewer?.pause();
    document.querySelector("dialog")?.close();
    [number, board, viewer, shown, endedAt] = [state.number, null, null, null, isNew ? null : review?.game && -Infinity];
    if (isNew) address.replace({});
    if (!play && !review) return choose();
    if (play) display((board = new Board(connection, play.game, newGameButton(), showReview)));
  }
  if (viewer || shown instanceof Setup || !(play || review)) return;
  if (play) board.update(state, isNew);
  else display(waiting(review));
  showReview();
}

function showReview() {
  const { review } = connection.state;
  if (!review || viewer || shown instanceof Setup || (board && !board.isShownWhole)) return;
  endedAt ??= performance.now();
  const pause = board ? endedAt + ENDING_PAUSE_MS - performance.now() : 0;
  if (!review.game) return;
  if (pause > 0) return setTimeout(showReview, pause);
  board?.stop();
  viewer = new Viewer(review.game, address, {
    title: review.seat === null ? undefined : [`${review.result} against `, drawRivals(rivalsOf(review.game.players, review.seat))],
    seat: review.seat,
    within: { game: number },
    buttons: [download("Save game", "game.json"), download("Save review", "review.html"), newGameButton()],
    playFrom: (step, seat) => connection.command("play_from", { step, seat }).catch((refusal) => viewer?.show(sentence(refusal.message))),
  });
  display(viewer);
  follow();
}

/** Back may lead to a place in an earlier game, which means nothing in this one. */
function follow() {
  if (![null, number].includes(address.number("game"))) {
    address.replace({});
    address.flush();
  }
  viewer.follow();
}

onKey((event) => shown?.press?.(event));
