// One game: its table, the controls that step through it, and the notes and graph if it has them.
// A page that was made for one `player` has no other view, no graph, and no position to save.
// Where the chances are `left_out`, differences of opinion take the place of mistakes.

const PLAYING_DELAY_MS = 900;
const ICONS = {
  start: "M3 3h2v10H3zM13 3v10L6 8z",
  turn: "M8 3v10L1 8zM15 3v10L8 8z",
  move: "M10.5 2.5L5 8l5.5 5.5L12 12 8 8l4-4z",
};

class Viewer {
  constructor(game) {
    this.game = game;
    this.tables = tablesOf(game.frames);
    this.seats = this.tables.map((table) => table.to_move);
    this.last = game.moves.length;
    this.analysis = this.last > 0 ? game.analysis : undefined;
    this.table = new Table(game);
    this.isOpen = game.player === null;
    this.hasChances = this.analysis && this.isOpen && !this.analysis.left_out;
    this.disputed = this.analysis?.left_out ? "opinion" : "mistake";
    if (this.hasChances) this.graph = new Graph(game, this.seats, (index) => this.jump(index));
    this.story = html("div", { class: "story" });
    this.replies = html("div", { class: "replies" });
    this.totals = html("section", { class: "totals" });
    this.status = html("div", { class: "status", "aria-live": "polite" });
    this.node = html("div", { class: this.last > 0 ? "viewer" : "viewer still" },
      this.drawHeading(),
      html("div", { class: "stage" }, this.table.node),
      this.last > 0 && this.drawControls(),
      this.graph?.node,
      html("aside", { class: "panel" }, this.status, this.story, this.replies),
      this.analysis?.left_out && html("p", { class: "left-out quiet" }, this.analysis.left_out),
      this.analysis && this.totals,
      this.last > 0 && html("p", { class: "keys quiet" },
        "Keys: ← → a move, with Shift a turn; Home and End; space plays",
        this.isOpen && "; V changes the view",
        this.analysis && `; M finds the next ${this.analysis.left_out ? "difference of opinion" : "mistake"}, with Shift the last`, "."));
  }

  /** Call it once the viewer is in the document, as arrows need the places of the cards. */
  start() {
    this.index = (this.game.opens_at ?? this.game.first) - this.game.first;
    this.setView(this.game.player);
  }

  drawHeading() {
    const { players, player, rules_name, seed, excerpt } = this.game;
    this.views = html("select", { "aria-label": "View", onchange: () => this.setView(JSON.parse(this.views.value)) },
      html("option", { value: "null" }, "Open table"),
      players.map((_, seat) => html("option", { value: seat }, `As player ${seat} sees it`)));
    const rivals = players.length > 2 && new Set(players.slice(1)).size === 1
      ? [`${players.length - 1} × `, name(players[1])]
      : players.slice(1).map((each, index) => [index > 0 && ", ", name(each)]);
    return html("header", {},
      html("div", {},
        html("h1", {}, name(players[0]), " against ", rivals),
        html("p", { class: "quiet" }, `rules ${rules_name}, `,
          this.isOpen ? `seed ${seed}` : `as player ${player} saw it`, excerpt && `, ${excerpt}`)),
      this.isOpen && html("div", { class: "buttons" }, this.views, button("Save position", () => this.savePosition())));
  }

  drawControls() {
    const step = (label, icon, isForward, target) => button(
      svg("svg", { viewBox: "0 0 16 16", class: isForward ? "icon mirrored" : "icon" }, svg("path", { d: ICONS[icon] })),
      () => this.jump(target()), { "aria-label": label, title: label });
    this.playButton = button("Play", () => this.togglePlaying(), { class: "play" });
    this.slider = html("input", {
      type: "range", max: this.last, "aria-label": "Step", oninput: () => this.jump(Number(this.slider.value)),
    });
    return html("nav", { class: "controls", "aria-label": "Steps" },
      step("Start", "start", false, () => 0),
      step("Previous turn", "turn", false, () => this.turnStart(-1)),
      step("Previous move", "move", false, () => this.index - 1),
      this.playButton,
      step("Next move", "move", true, () => this.index + 1),
      step("Next turn", "turn", true, () => this.turnStart(1)),
      step("End", "start", true, () => this.last),
      this.slider);
  }

  /** The nearest index in a direction that passes the test, or else `otherwise`. */
  seek(direction, test, otherwise) {
    for (let index = this.index + direction; index >= 0 && index <= this.last; index += direction) {
      if (test(index)) return index;
    }
    return otherwise;
  }

  turnStart(direction) {
    // If all the others are passed over, a seat has two turns in a row.
    const isStart = (index) => this.seats[index] !== this.seats[index - 1] || this.game.moves[index - 1].passed.length > 0;
    return this.seek(direction, isStart, direction > 0 ? this.last : 0);
  }

  nextMistake(direction) {
    return this.seek(direction, (index) => this.mistakes().includes(index), this.index);
  }

  /** The indices of one player's, or for null of everyone's. */
  mistakes(seat = this.view) {
    const notes = this.analysis?.notes ?? [];
    return [...notes.keys()].filter((index) => notes[index]?.verdict === this.disputed && [null, this.seats[index]].includes(seat));
  }

  press(event) {
    const direction = event.shiftKey ? -1 : 1;
    const go = (way) => () => this.jump(event.shiftKey ? this.turnStart(way) : this.index + way);
    const action = {
      arrowleft: go(-1),
      arrowright: go(1),
      home: () => this.jump(0),
      end: () => this.jump(this.last),
      m: () => this.jump(this.nextMistake(direction)),
      v: this.isOpen && (() => this.setView(this.nextView())),
      " ": this.last > 0 && !event.target.matches("button") && (() => this.togglePlaying()),
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target === this.views) return;
    event.preventDefault();
    action();
  }

  nextView() {
    const seat = (this.view ?? -1) + 1;
    return seat < this.game.players.length ? seat : null;
  }

  setView(view) {
    this.view = view;
    this.views.value = String(view);
    if (this.analysis) {
      // Another's mistakes would tell of the cards that it held.
      const seats = view === null ? [...this.game.players.keys()] : [view];
      this.graph?.draw(this.near(), this.mistakes());
      refill(this.totals, seats.map((seat) => drawAccount(this.game, seat, this.mistakes(seat), (index) => this.jump(index))));
    }
    this.show();
  }

  /** Who sits at the bottom: the player whose view it is, else the one that is being looked at. */
  near() {
    return this.view ?? this.game.near ?? 0;
  }

  jump(index) {
    this.pause();
    this.goTo(index);
  }

  goTo(wanted) {
    const index = Math.max(0, Math.min(wanted, this.last));
    const move = index === this.index + 1 && this.game.moves[this.index];
    const from = move && this.table.origin(move);
    this.index = index;
    this.show();
    if (move) this.table.slide(move, from);
  }

  togglePlaying() {
    if (this.timer) return this.pause();
    if (this.index === this.last) this.goTo(0);
    this.playButton.textContent = "Pause";
    this.timer = setInterval(() => {
      this.goTo(this.index + 1);
      if (this.index === this.last) this.pause();
    }, PLAYING_DELAY_MS);
  }

  pause() {
    this.timer = clearInterval(this.timer);
    if (this.playButton) this.playButton.textContent = "Play";
  }

  show() {
    const { game, index, view } = this;
    const [move, seat, note] = [game.moves[index], this.seats[index], this.analysis?.notes[index]];
    const isHidden = view !== null && view !== seat;
    const better = !isHidden && note?.verdict === this.disputed && note.better;
    this.table.show(this.tables[index], view, this.near(), { better, played: move }, game.moves[index - 1]);
    this.graph?.pointAt(index);
    if (this.slider) this.slider.value = index;
    refill(this.status,
      this.last > 0 && html("p", { class: "quiet" }, "Step ", html("span", { class: "step" }, game.first + index)),
      game.moves[index - 1]?.passed.map((passed) => html("p", { class: "pass quiet" }, drawSeat(game, passed), " has no action, and is passed over.")),
      html("p", { class: "move" }, move
        ? [drawSeat(game, seat), ": ", withCards(move.text)]
        : game.ending));
    const turn = this.hasChances && this.analysis.turns.findLast((each) => each.step <= game.first + index);
    refill(this.story, this.analysis && move && drawNote(note, turn, this.analysis, isHidden));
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

  savePosition() {
    const content = JSON.stringify(positionOf(this.tables[this.index], this.game));
    const href = URL.createObjectURL(new Blob([content, "\n"], { type: "application/json" }));
    html("a", { href, download: `position-${this.game.seed}-${this.game.first + this.index}.json` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
