// A game that is being played: the table, the others' moves one at a time, and what the person may do.

const PACES_MS = { slow: 1600, normal: 850, fast: 320, "at once": 0 };

/** The table once the move's cards have changed places. What they uncover is still unknown. */
function afterMove(table, move) {
  const left = table[move.from].split(" ");
  for (const card of move.cards) left.splice(left.lastIndexOf(card), 1);
  const next = { ...table, [move.from]: left.join(" "), [move.to]: [table[move.to], ...move.cards].join(" ") };
  if (move.from.endsWith("payoff")) next[`${move.from}_seen`] -= 1;
  if (move.to.endsWith("payoff")) next[`${move.to}_seen`] += 1;
  return next;
}

class Board {
  /** `onShown` is called whenever it has shown every move that it knows. */
  constructor(connection, game, buttons, onShown) {
    Object.assign(this, { connection, onShown, seat: game.player });
    this.table = new Table(() => this.picker.attach());
    this.picker = new Picker(this.table, () => this.stage(null), (target) => this.put(target));
    this.prompt = html("p", { class: "prompt", role: "status" });
    this.log = html("ol", { class: "log", tabindex: 0, "aria-label": "The moves, newest first" });
    this.saving = html("p", { class: "quiet saving" });
    this.pace = html("select", { onchange: () => this.setPace() },
      Object.keys(PACES_MS).map((pace) => html("option", {}, pace)));
    this.pace.value = localStorage.getItem("pace") ?? "normal";
    this.actions = {
      undo: this.action("Undo", "u", () => this.undo()),
      hint: this.action("Hint", "h", () => this.send("hint")),
      cancel: this.action("Cancel", "Escape", () => this.picker.pick(null)),
      skip: this.action("Skip", "s", () => this.skip()),
      retry: this.action("Try again", "t", () => connection.command("retry").catch(() => {})),
      end: this.action("End turn", "e", () => this.endTurn()),
    };
    this.giveUp = button("Give up", () => this.askToGiveUp());
    this.save = download("Save game", "game.json");
    this.node = html("div", { class: "viewer board" },
      html("header", {}, html("div", {},
        html("h1", {}, "You against ", drawRivals(rivalsOf(game.players, this.seat))),
        html("p", { class: "quiet" }, `rules ${game.rules_name}`))),
      html("div", { class: "tools buttons" }, button("Rules", () => showRules(connection, game.rules)), buttons, this.giveUp, this.save),
      this.table.node,
      html("div", { class: "bar" }, html("div", { class: "actions" }, Object.values(this.actions)), this.prompt),
      html("section", { class: "notes panel", "aria-label": "The game so far" },
        html("label", { class: "pace" }, "The others' pace ", this.pace), this.log),
      html("div", { class: "overview" }, this.saving, html("p", { class: "keys quiet" },
        "Keys: ← → and Enter pick a card, and then its place; Escape puts it back; E ends the turn; U undoes; H hints; S skips.")));
  }

  action(label, key, act) {
    // Quick clicks on Undo are meant. On the others, the second may meet a button that has just appeared.
    return button(label, (event) => (event.detail < 2 || key === "u") && act(), { "aria-keyshortcuts": key });
  }

  /** A game that has just begun here is shown from the person's last move. After a reload, as it stands. */
  update({ play, review }, isNew) {
    const { game } = play;
    const hasChanged = play.changes !== this.play?.changes;
    Object.assign(this, { play, review, game, last: game.first + game.moves.length });
    refill(this.saving, play.save_failure ? html("b", { class: "problem" }, play.save_failure) : ["Saved after every move in ", name(play.file)]);
    if (!hasChanged) return this.explain();
    this.tables = tablesOf(game.frames);
    const ownLast = this.tables.slice(0, -1).findLastIndex((table) => table.to_move === this.seat);
    // The person's own moves have been shown as they were made.
    this.shown = Math.max(Math.min(this.shown ?? (isNew ? 0 : this.last), this.last), game.first + ownLast + 1);
    if (!this.isSending) this.resume();
  }

  resume() {
    this.show();
    if (!this.timer) this.wait();
  }

  get isShownWhole() {
    return this.shown === this.last;
  }

  get isToMove() {
    return this.isShownWhole && Boolean(this.play.choices) && !this.isSending;
  }

  wait() {
    this.timer = clearTimeout(this.timer);
    if (this.isShownWhole) return this.onShown();
    if (PACES_MS[this.pace.value] === 0) return this.skip();
    this.timer = setTimeout(() => {
      this.shown = Math.min(this.shown + 1, this.last);
      this.show(true);
      this.wait();
    }, PACES_MS[this.pace.value]);
  }

  skip() {
    this.shown = this.last;
    this.show();
    this.wait();
  }

  setPace() {
    localStorage.setItem("pace", this.pace.value);
    this.wait();
  }

  scene(table, lastMove) {
    const bonus = this.play.choices?.find((choice) => choice.from.endsWith("bonus"));
    const nextBonus = bonus && Object.values(bonus.targets).find(isLegal)?.cards[0];
    return { game: this.game, table, view: this.seat, near: this.seat, moves: {}, lastMove, nextBonus };
  }

  show(slides) {
    const index = this.shown - this.game.first;
    const scene = this.scene(this.tables[index], this.game.moves[index - 1]);
    const hadKeys = !isPointing && (document.activeElement === document.body || document.activeElement.closest(".spot, .actions"));
    this.picker.offer(this.isToMove ? this.play.choices : []);
    if (slides) this.table.showMoved(scene, scene.lastMove);
    else this.table.show(scene);
    refill(this.log, this.game.moves.slice(0, index).map((_, each) => html("li", {}, tellMove(this, each))).reverse());
    this.since = performance.now();
    this.stage(null);
    if (hadKeys && this.hasUsedKeys && this.isToMove && !document.activeElement.closest(".actions")) this.picker.turnFocus(1);
  }

  /** A move that would end the turn waits here for a second, deliberate step. */
  stage(move, message) {
    Object.assign(this, { staged: move, message });
    this.explain();
  }

  put(target) {
    if (!isLegal(target)) this.stage(null, sentence(target.refusal));
    else if (target.ends_turn) this.stage(target);
    else this.make(target);
  }

  endTurn() {
    if (this.staged) this.make(this.staged);
    else this.stage(null, "To end your turn, put a card from your hand on one of your four piles.");
  }

  undo() {
    if (this.staged) this.picker.pick(null);
    else if (this.play.can_undo) this.send("undo");
    else this.stage(null, "A move can be taken back only in its turn, and until a new card has been seen.");
  }

  /** The card moves at once. The server's answer then takes the place of this guess. */
  make(move) {
    const from = this.table.origin(move);
    this.picker.offer([]);
    this.table.showMoved(this.scene(afterMove(this.tables.at(-1), move), move), move, from);
    this.send("move", { action: move.action });
  }

  async send(command, content) {
    if (this.isSending) return;
    this.isSending = true;
    this.stage(null);
    const message = await this.connection.command(command, { changes: this.play.changes, ...content })
      .then(() => undefined, (refusal) => `That was not played: ${refusal.message}.`);
    this.isSending = false;
    if (this.isStopped) return;
    this.resume();
    this.stage(null, message);
  }

  askToGiveUp() {
    const giveUp = () => this.connection.command("give_up").catch(() => {}).then(() => dialog.close());
    const dialog = showDialog("Give up?",
      html("p", {}, "The game ends here, and its review shows every card."),
      html("p", {}, button("Give up, and see the review", giveUp, { class: "main" })));
  }

  /** Brings the words, the buttons and the arrows up to date. */
  explain() {
    const { play, actions, staged, picker: { picked } } = this;
    const isOwnTurn = this.isShownWhole && Boolean(play.choices);
    const failure = this.isShownWhole && (play.failure ?? this.review?.failure);
    const shown = { undo: isOwnTurn, hint: isOwnTurn, cancel: isOwnTurn, end: isOwnTurn, skip: !this.isShownWhole, retry: failure && !isOwnTurn };
    for (const [each, node] of Object.entries(actions)) node.hidden = !shown[each];
    actions.undo.ariaDisabled = String(!play.can_undo);
    actions.cancel.ariaDisabled = String(!picked);
    actions.end.ariaDisabled = String(!staged);
    actions.end.classList.toggle("main", Boolean(staged));
    [this.giveUp.hidden, this.save.hidden] = [Boolean(this.review), !this.review];
    this.node.dataset.phase = this.isSending ? "sending" : this.isToMove ? "own" : this.isShownWhole && this.review ? "over" : "others";
    this.table.pointOut(this.isToMove ? { better: !staged && play.hint, played: staged } : {});
    const words = html("span", {}, this.message ? withCards(this.message) : promptFor(this, failure));
    this.prompt.classList.toggle("problem", Boolean(this.message || failure));
    if (words.textContent !== this.prompt.textContent) refill(this.prompt, words); // It is read aloud at each change.
    clearTimeout(this.patience);
    if (!isOwnTurn || play.wants_hint) this.patience = setTimeout(() => this.explain(), PATIENCE_MS);
  }

  press(event) {
    if (event.target.matches("select, .log")) return;
    this.hasUsedKeys = true;
    const isSkip = event.key === " " && !this.isShownWhole && !event.target.matches("button");
    const key = isSkip ? "s" : event.key.toLowerCase();
    const action = Object.values(this.actions).find((each) => !each.hidden && each.ariaKeyShortcuts === key);
    if (action && !event.repeat) action.click();
    if (action || this.picker.key(event)) event.preventDefault();
  }

  stop() {
    this.isStopped = true;
    for (const timer of [this.timer, this.patience]) clearTimeout(timer);
  }
}
