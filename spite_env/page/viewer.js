// One game: its table, the controls that step through it, and the notes and graph if it has them.
// A page that was made for one `player` has no other view, no graph, and no whole position to save.
// Where the chances are `left_out`, differences of opinion take the place of mistakes.

const PLAYING_DELAY_MS = 900;
const ICONS = {
  start: "M3 3h2v10H3zM13 3v10L6 8z",
  turn: "M8 3v10L1 8zM15 3v10L8 8z",
  move: "M10.5 2.5L5 8l5.5 5.5L12 12 8 8l4-4z",
};

class Viewer {
  /**
   * The options: `within`, more parts of the address; `before`, what stands before the title;
   * a `title` in place of the players; more `buttons`; and where there is a server to play with,
   * `playFrom(step, seat)` and the reader's own `seat`.
   */
  constructor(game, address, options = {}) {
    Object.assign(this, { game, address, options });
    this.tables = tablesOf(game.frames);
    this.seats = this.tables.map((table) => table.to_move);
    this.last = game.moves.length;
    this.analysis = this.last > 0 ? game.analysis : undefined;
    this.table = new Table();
    this.isOpen = game.player === null;
    this.hasChances = this.analysis && this.isOpen && !this.analysis.left_out;
    this.disputed = this.analysis?.left_out ? "opinion" : "mistake";
    this.sought = this.analysis?.left_out ? "difference" : "mistake";
    if (this.hasChances) this.graph = new Graph(game, this.seats, (index) => this.jump(index));
    this.status = html("div", { class: "status", "aria-live": "polite" });
    this.story = html("div", { class: "story" });
    this.replies = html("div", { class: "replies" });
    this.totals = html("div", { class: "totals" });
    this.firstScreen = html("div", { class: "first-screen" });
    this.node = html("div", { class: this.last > 0 ? "viewer" : "viewer still" },
      this.firstScreen,
      this.drawHeading(),
      this.drawTools(),
      this.table.node,
      this.last > 0 && this.drawControls(),
      html("section", { class: "notes panel", "aria-label": "This step" }, this.status, this.story, this.replies),
      html("div", { class: "overview" },
        this.graph?.node,
        this.analysis?.left_out && html("p", { class: "left-out quiet" }, this.analysis.left_out),
        this.totals,
        html("p", { class: "keys quiet" }, this.hasChances && "A point is a hundredth of a win. ", "Tap a pile to list its cards.", this.last > 0 && [
          " Keys: ← → a move, with Shift a turn; Home and End; space plays",
          this.isOpen && "; V changes the view",
          this.analysis && `; M finds the next ${this.sought}, with Shift the last`, "."])));
  }

  /** Goes where the address says. The viewer must be in the document, to fit the table to it. */
  follow() {
    const { game, address } = this;
    const view = address.number("view");
    this.pause();
    this.index = this.clamp((address.number("step") ?? game.opens_at ?? game.first) - game.first);
    this.setView(game.player ?? (view < game.players.length ? view : null));
  }

  get place() {
    return { ...this.options.within, step: this.game.first + this.index, view: this.isOpen ? this.view : null };
  }

  drawHeading() {
    const { game, options: { before, title } } = this;
    return html("header", {}, before, html("div", {},
      html("h1", {}, title ?? drawPlayers(game.players)),
      html("p", { class: "quiet" }, Number.isInteger(game.number) && `game ${game.number}, `, `rules ${game.rules_name}, `,
        this.isOpen ? `seed ${game.seed}` : `as player ${game.player} saw it`, game.excerpt && `, ${game.excerpt}`)));
  }

  drawTools() {
    this.views = html("select", { "aria-label": "View", onchange: () => this.changeView(JSON.parse(this.views.value)) },
      html("option", { value: "null" }, "Open table"),
      this.game.players.map((_, seat) => html("option", { value: seat }, `As player ${seat} sees it`)));
    this.playFromButton = button("Play from here", () => this.playFromHere());
    return html("div", { class: "tools buttons" },
      this.isOpen && [this.views, button("Save position", () => this.savePosition())], this.playFromButton, this.options.buttons);
  }

  drawControls() {
    const step = (label, icon, isForward, go) => button(
      svg("svg", { viewBox: "0 0 16 16", class: isForward ? "icon mirrored" : "icon" }, svg("path", { d: ICONS[icon] })),
      go, { "aria-label": label, title: label });
    this.playButton = button("Play", () => this.togglePlaying(), { class: "main" });
    this.slider = html("input", {
      type: "range", max: this.last, "aria-label": "Step", oninput: () => this.step(Number(this.slider.value)),
    });
    return html("nav", { class: "controls", "aria-label": "Steps" },
      html("div", {},
        step("Start", "start", false, () => this.jump(0)),
        step("Previous turn", "turn", false, () => this.step(this.turnStart(-1))),
        step("Previous move", "move", false, () => this.step(this.index - 1)),
        this.playButton,
        step("Next move", "move", true, () => this.step(this.index + 1)),
        step("Next turn", "turn", true, () => this.step(this.turnStart(1))),
        step("End", "start", true, () => this.jump(this.last))),
      html("div", {}, this.slider, this.analysis && button(`Next ${this.sought}`, () => this.findMistake(1))));
  }

  /** The nearest index in a direction that passes the test. */
  seek(direction, test) {
    for (let index = this.index + direction; index >= 0 && index <= this.last; index += direction) {
      if (test(index)) return index;
    }
    return null;
  }

  turnStart(direction) {
    // If all the others are passed over, a seat has two turns in a row.
    const isStart = (index) => this.seats[index] !== this.seats[index - 1] || this.game.moves[index - 1].passed.length > 0;
    return this.seek(direction, isStart) ?? (direction > 0 ? this.last : 0);
  }

  /** From the end of the game, the next one is the first. */
  findMistake(direction) {
    const mistakes = this.mistakes();
    const wraps = direction > 0 && this.index === this.last;
    const found = wraps ? mistakes[0] : this.seek(direction, (index) => mistakes.includes(index));
    if (Number.isInteger(found)) return this.jump(found);
    const which = mistakes.length === 0 ? "" : direction > 0 ? "later " : "earlier ";
    const whose = this.view === null ? "" : ` by player ${this.view}`;
    this.pause();
    this.show(`There is no ${which}${this.sought}${whose}${this.game.excerpt ? " in these steps" : ""}.`);
    this.reveal();
  }

  /** The indices of one player's, or for null of everyone's. */
  mistakes(seat = this.view) {
    const notes = this.analysis?.notes ?? [];
    return [...notes.keys()].filter((index) => notes[index]?.verdict === this.disputed && [null, this.seats[index]].includes(seat));
  }

  press(event) {
    const go = (way) => () => this.step(event.shiftKey ? this.turnStart(way) : this.index + way);
    const action = {
      arrowleft: go(-1),
      arrowright: go(1),
      home: () => this.jump(0),
      end: () => this.jump(this.last),
      m: this.analysis && (() => this.findMistake(event.shiftKey ? -1 : 1)),
      v: this.isOpen && (() => this.changeView(this.nextView())),
      " ": this.last > 0 && !event.target.matches("a, button, select") && (() => this.togglePlaying()),
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    this.views.blur(); // Some browsers would turn the list to another view all the same.
    action();
  }

  nextView() {
    const seat = (this.view ?? -1) + 1;
    return seat < this.game.players.length ? seat : null;
  }

  changeView(view) {
    this.setView(view);
    this.address.go(this.place);
    this.reveal();
  }

  setView(view) {
    this.view = view;
    this.views.value = String(view);
    this.graph?.draw(this.near(), this.mistakes(), view);
    refill(this.totals, this.drawAccounts());
    this.show();
  }

  /** In one player's view only that one's: another's mistakes would tell of the cards that it held. */
  drawAccounts() {
    const seats = this.view === null ? seatsFrom(this.game.players, this.near()) : [this.view];
    return this.analysis && seats.map((seat) => drawAccount(this.game, seat, this.mistakes(seat), (index) => this.jump(index)));
  }

  /** Who sits at the bottom: the player whose view it is, else the one that is being looked at. */
  near() {
    return this.view ?? this.game.near ?? 0;
  }

  clamp(index) {
    return Math.max(0, Math.min(index, this.last));
  }

  /** A leap, which Back returns from. */
  jump(index) {
    this.pause();
    this.goTo(index);
    this.address.go(this.place);
    this.reveal();
  }

  step(index) {
    this.pause();
    this.goTo(index);
    this.address.replace(this.place);
  }

  /** Scrolls no further than it takes to have the table and the verdict in sight. */
  reveal() {
    this.firstScreen.style.maxHeight = `${screenHeight() - 16}px`;
    for (const each of [this.firstScreen, this.status]) each.scrollIntoView({ block: "nearest" });
  }

  goTo(wanted) {
    const index = this.clamp(wanted);
    const move = index === this.index + 1 && this.game.moves[this.index];
    this.index = index;
    this.show(undefined, move);
  }

  togglePlaying() {
    if (this.timer) return this.pause();
    if (this.index === this.last) this.step(0);
    this.playButton.textContent = "Pause";
    this.timer = setInterval(() => {
      this.goTo(this.index + 1);
      this.address.replace(this.place);
      if (this.index === this.last) this.pause();
    }, PLAYING_DELAY_MS);
  }

  pause() {
    this.timer = clearInterval(this.timer);
    if (this.playButton) this.playButton.textContent = "Play";
  }

  /** The card of a move that has just been `made` slides to its place. */
  show(message, made) {
    const { game, index, view } = this;
    const [move, seat, note] = [game.moves[index], this.seats[index], this.analysis?.notes[index]];
    const isHidden = view !== null && view !== seat;
    const better = !isHidden && note?.verdict === this.disputed && note.better;
    const lastMove = game.moves[index - 1];
    const scene = { game, table: this.tables[index], view, near: this.near(), moves: { better, played: move }, lastMove };
    if (made) this.table.showMoved(scene, made);
    else this.table.show(scene);
    this.graph?.pointAt(index);
    if (this.slider) this.slider.value = index;
    this.playFromButton.disabled = !move && game.is_over;
    refill(this.status,
      message && html("p", { class: "message" }, message),
      html("p", { class: "move" },
        this.last > 0 && html("span", { class: "quiet" }, "Step ", html("span", { class: "step" }, game.first + index), " "),
        move ? [drawSeat(game, seat), ": ", withCards(move.text)] : game.ending),
      this.analysis && move && !isHidden && drawVerdict(note, this.analysis));
    const turn = this.hasChances && this.analysis.turns.findLast((each) => each.step <= game.first + index);
    refill(this.story,
      lastMove?.passed.map((passed) => html("p", { class: "pass quiet" }, drawSeat(game, passed), " had no action, and was passed over.")),
      move ? this.analysis && drawNote(game, note, turn, isHidden) : this.drawAccounts());
    this.totals.hidden = !move; // At the end they stand beside the table.
    refill(this.replies, !isHidden && this.repliesAt(index).map(drawReply));
    // A reply ends with its answer.
    for (const text of this.replies.querySelectorAll("pre")) text.scrollTop = text.scrollHeight;
  }

  /** Those written at a step, or else the one whose line of moves it is part of. */
  repliesAt(index) {
    const [step, seat] = [this.game.first + index, this.seats[index]];
    const own = this.game.replies.filter((reply) => reply.seat === seat && reply.step <= step);
    const here = own.filter((reply) => reply.step === step);
    return here.length > 0 || index === this.last ? here : own.slice(-1);
  }

  get fileName() {
    const { seed, player, first } = this.game;
    return `${this.isOpen ? `position-${seed}` : `view-${player}`}-${first + this.index}.json`;
  }

  savePosition() {
    const content = JSON.stringify(positionOf(this.tables[this.index], this.game));
    const href = URL.createObjectURL(new Blob([content, "\n"], { type: "application/json" }));
    html("a", { href, download: this.fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  playFromHere() {
    this.pause();
    const seat = this.view ?? this.options.seat ?? this.seats[this.index];
    if (this.options.playFrom) return this.options.playFrom(this.game.first + this.index, seat);
    showDialog("Play from here",
      html("p", {}, "Save this position. Then, in the folder that it went to, run:"),
      html("pre", { class: "command" }, `spite play --browser --position ${this.fileName} --seat ${seat}`),
      html("p", { class: "quiet" }, `You take the seat of player ${seat}, against champion or any --opponent.`,
        !this.isOpen && " The cards that this page does not hold are dealt anew."),
      html("p", {}, button("Save the position", () => this.savePosition(), { class: "main" })));
  }
}
