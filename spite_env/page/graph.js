// The chance of winning through the game, with mistakes and lucky cards marked.

const NOTABLE_LUCK = 0.08;
const MOST_LUCK_MARKS = 12;

const forSeat = (seat, chance) => (seat === 0 ? chance : 1 - chance);

class Graph {
  /** `seats` has the mover at each step, and `goTo` is given the index of one. */
  constructor(game, seats, goTo) {
    Object.assign(this, { game, seats, goTo, notes: game.analysis.notes });
    this.plot = html("div", { class: "plot", onclick: (event) => this.click(event) });
    this.cursor = html("div", { class: "cursor" });
    this.caption = html("figcaption");
    this.node = html("figure", { class: "graph panel" }, this.caption, this.plot);
  }

  /** Up is good for the player at the near side of the table. `mistakes` are indices, of the `view` alone if there is one. */
  draw(near, mistakes, view) {
    const chances = this.notes.map((note, index) => forSeat(this.seats[index], note.chance));
    this.chances = [...chances, this.game.analysis.final_chances[0]].map((each) => forSeat(near, each));
    const line = this.chances.map((chance, index) => `${index},${1 - chance}`).join(" ");
    const last = this.notes.length;
    const key = (kind, text) => html("span", { class: "key" }, html("i", { class: `mark ${kind}` }), text);
    refill(this.caption,
      html("span", {}, "Chance of winning for ", drawSeat(this.game, near)),
      html("span", { class: "keys" }, (view === null ? [near, 1 - near] : [near]).map((seat) => key(`mistake seat-${seat}`, `mistakes of ${seat}`)), key("luck", "luck")));
    refill(this.plot,
      svg("svg", { viewBox: `0 0 ${last} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
        svg("polygon", { class: `area seat-${near}`, points: `0,1 ${line} ${last},1` }),
        svg("line", { class: "even", x2: last, y1: 0.5, y2: 0.5 }),
        svg("polyline", { points: line })),
      [1, 0.5, 0].map((level) => html("span", { class: "level", style: `bottom: ${percent(level)}` }, percent(level))),
      this.cursor,
      this.luckMarks(),
      mistakes.map((index) => this.mistakeMark(index)));
  }

  mistakeMark(index) {
    const [seat, { cost }] = [this.seats[index], this.notes[index]];
    const meaning = `a mistake by player ${seat}, ${points(-cost)} points`;
    return this.mark(index, `mistake seat-${seat}`, meaning, `--size: ${Math.min(8 + 70 * cost, 16)}px`);
  }

  luckMarks() {
    return [...this.notes.entries()]
      .filter(([, note]) => Math.abs(note.luck) >= NOTABLE_LUCK)
      .sort(([, one], [, other]) => Math.abs(other.luck) - Math.abs(one.luck))
      .slice(0, MOST_LUCK_MARKS)
      .map(([index, note]) => this.mark(index, "luck", `luck for player ${this.seats[index]}, ${points(note.luck)} points`));
  }

  mark(index, kind, meaning, size = "") {
    const title = `Step ${this.game.first + index}: ${meaning}`;
    const style = `left: ${this.across(index)}; bottom: ${percent(this.chances[index], 2)}; ${size}`;
    return html("i", { class: `mark ${kind}`, title, style, "data-index": index });
  }

  across(index) {
    return percent(index / this.notes.length, 3);
  }

  pointAt(index) {
    this.cursor.style.left = this.across(index);
  }

  click(event) {
    const box = this.plot.getBoundingClientRect();
    const nearest = Math.round(((event.clientX - box.left) / box.width) * this.notes.length);
    this.goTo(Number(event.target.dataset.index ?? nearest));
  }
}
