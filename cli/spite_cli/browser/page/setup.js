// The page for choosing a game: the rules, the opponents, or a game that was saved.

const PRESETS = {
  standard: ["Spite & Malice", "The usual rules. Kings are wild."],
  malice: ["With Malice", "Cover the next player's payoff card with yours."],
  skipbo: ["Skip-Bo", "Numbered cards and wilds, as in the boxed game."],
};
const STRENGTHS = {
  random: "plays anything", greedy: "easy", staller: "plays for a draw", planner: "fair", champion: "strong", search: "strongest, and slower",
};
const upTo = (least, most) => Array.from({ length: most - least + 1 }, (_, index) => [least + index, least + index]);
// Those without values are on or off.
const SWITCHES = {
  payoff_size: ["Cards in each payoff pile", upTo(1, 30)],
  build_stacks: ["Stacks to build on", upTo(1, 4)],
  decks: ["Packs", upTo(2, 3)],
  jokers: ["Jokers in each pack", upTo(0, 2)],
  first_player: ["Who starts", [["high_card", "the highest card"], ["random", "anyone"]]],
  recycle: ["Completed stacks return", [["at_once", "at once"], ["when_empty", "when needed"]]],
  stalemate: ["A player with no move", [["draw", "draws the game"], ["fewer_cards", "ends it; fewest win"], ["pass", "is passed over"]]],
  king_as_ace: ["A wild card can start a stack"],
  bonus_kings: ["Wild cards go to a bonus pile"],
  forced_aces: ["An Ace must be played"],
  discard_all: ["A discard takes all of its rank"],
  malice_plays: ["Malice: cover the next payoff card"],
  numbered: ["Numbers in place of suits"],
};

const list = (id, options) => html("select", { name: id }, options.map(([value, text]) => html("option", { value }, text)));
const field = (label, control) => html("label", { class: "field" }, html("span", {}, label), control);

class Setup {
  /** `offers` are the server's. `game` is the last one, whose table is offered again. */
  constructor(connection, offers, game, onBack) {
    Object.assign(this, { connection, offers });
    this.seats = html("div", { class: "seats" });
    this.problem = html("p", { class: "problem", role: "alert" });
    this.rulebook = html("section", { class: "panel", "aria-label": "The rules" });
    this.dealButton = html("button", { class: "main" }, "Deal");
    this.form = html("form", { class: "panel", onchange: (event) => this.change(event.target.name), onsubmit: (event) => this.deal(event) },
      html("fieldset", {}, html("legend", {}, "Game"), Object.entries(PRESETS).map(([value, [title, about]]) => html("label", { class: "preset" },
        html("input", { type: "radio", name: "preset", value }), html("span", {}, html("b", {}, title), html("small", {}, about))))),
      field("Players", list("players", Object.keys(offers.presets.standard).map((count) => [count, count]))),
      this.seats,
      html("details", {}, html("summary", {}, "Change the rules"), Object.entries(SWITCHES).map(([id, [label, values]]) => (
        field(label, values ? list(id, values) : html("input", { type: "checkbox", name: id }))))),
      this.problem,
      this.dealButton);
    this.node = html("div", { class: "setup" },
      html("header", {}, html("div", {}, html("h1", {}, "Spite & Malice")), onBack && button("Back to the game", onBack)),
      html("div", { class: "choose" }, this.form, offers.saved.length > 0 && this.drawSaved()),
      this.rulebook,
      html("p", { class: "quiet" }, "Skip-Bo is a trademark of Mattel. This project is not Mattel's."));
    this.rivals = game ? rivalsOf(game.players, game.player) : [];
    this.form.elements.preset.value = game?.rules_name.split(",")[0] ?? "standard";
    this.fill({ ...offers.presets.standard[2], ...game?.rules });
    this.change();
  }

  get rules() {
    const read = (control) => (control.type === "checkbox" ? control.checked : control.value);
    return Object.fromEntries(["players", ...Object.keys(SWITCHES)].map((id) => [id, read(this.form.elements[id])]));
  }

  get opponents() {
    return [...this.seats.querySelectorAll("select")].map((each) => each.value);
  }

  fill(rules) {
    for (const [id, value] of Object.entries(rules)) this.form.elements[id][value === true || value === false ? "checked" : "value"] = value;
    const chosen = this.opponents.length > 0 ? this.opponents : this.rivals;
    const names = this.offers.opponents.map((each) => [each, Object.hasOwn(STRENGTHS, each) ? `${each}: ${STRENGTHS[each]}` : each]);
    refill(this.seats, upTo(1, rules.players - 1).map(([place]) => {
      const [control, wanted] = [list("opponent", names), chosen[place - 1] ?? chosen.at(-1) ?? "champion"];
      // A game names a built-in agent with its version.
      control.value = [wanted, wanted.split("-v")[0], "champion"].find((each) => this.offers.opponents.includes(each));
      return field(rules.players > 2 ? `Opponent ${place}` : "Opponent", control);
    }));
  }

  async change(id) {
    const { preset, players } = this.form.elements;
    if (id === "preset") this.fill(this.offers.presets[preset.value][players.value]);
    if (id === "players") {
      // The reader's own changes stay.
      const [before, now] = [this.opponents.length + 1, players.value].map((count) => this.offers.presets[preset.value][count]);
      this.fill(Object.fromEntries(Object.entries(now).filter(([each, value]) => value !== before[each] || each === "players")));
    }
    const asked = (this.asked = this.rules);
    const [told, problem] = await this.connection.ask("rules", { rules: asked }).then((each) => [each], (refusal) => [null, refusal]);
    if (asked !== this.asked) return;
    refill(this.problem, problem && sentence(problem.message));
    if (told) refill(this.rulebook, html("h2", {}, "The rules ", html("small", {}, told.name)), drawRules(told));
  }

  async send(command, content) {
    if (this.isSending) return;
    this.isSending = true;
    const slow = setTimeout(() => refill(this.dealButton, "Dealing. The first game compiles the rules…"), 1500);
    await this.connection.command(command, content).catch((refusal) => {
      refill(this.problem, sentence(refusal.message)).scrollIntoView({ block: "nearest" });
    });
    clearTimeout(slow);
    refill(this.dealButton, "Deal");
    this.isSending = false;
  }

  deal(event) {
    event.preventDefault();
    this.send("deal", { rules: this.rules, opponents: this.opponents });
  }

  drawSaved() {
    const when = (time) => new Date(1000 * time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
    const row = (game) => html("li", {},
      html("span", {}, drawPlayers(game.players, Math.max(game.players.indexOf("you"), 0)),
        html("small", {}, `${game.result ?? "Unfinished"} after ${game.moves} move${game.moves === 1 ? "" : "s"}; ${game.rules}; ${when(game.time)}`)),
      button(game.result ? "Review" : "Go on", () => this.send("open", { name: game.name })));
    return html("section", { class: "panel saved" },
      html("h2", {}, "Your last games"),
      html("ul", {}, this.offers.saved.map(row)),
      html("p", { class: "quiet" }, "All are in ", name(this.offers.folder)));
  }
}
