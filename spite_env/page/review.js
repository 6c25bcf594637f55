// A review: the table of kinds, from which each example opens in a viewer. One kind alone has no `results`.

const exampleName = ({ game, step }) => `${game}-${step}`;

/** A gain and its interval, on the scale that all rows share. */
function drawGain({ gain, ci95: [low, high] }, [least, most]) {
  const at = (value) => percent((value - least) / (most - least), 2);
  const between = (from, to) => `left: ${at(from)}; right: calc(100% - ${at(to)})`;
  return html("div", { class: low > 0 ? "gain is-shown" : "gain", "aria-hidden": "true" },
    html("i", { class: "bar", style: between(Math.min(gain, 0), Math.max(gain, 0)) }),
    html("i", { class: "zero", style: `left: ${at(0)}` }),
    html("i", { class: "whisker", style: between(low, high) }));
}

function drawRow(gain, scale, perGame, ...about) {
  // A phone has no room for the table's head, so each figure brings its own.
  const figure = (label, ...content) => html("td", { "data-label": label }, content);
  return html("tr", {},
    html("th", { scope: "row" }, about),
    figure("moves a game", perGame && html("b", {}, perGame)),
    figure("points of win rate", html("b", {}, points(gain.gain)), html("small", {}, range(gain.ci95, points))),
    html("td", { class: "chart" }, drawGain(gain, scale)),
    figure("cards of final lead", html("b", {}, signed(gain.cards, 2)), html("small", {}, range(gain.cards_ci95, (end) => signed(end, 2)))));
}

function drawResults(review) {
  const [own, judges] = review.results;
  const wins = (result) => [" wins ", html("b", {}, percent(result.win_rate, 1)), `: ${result.outcomes}.`];
  return [
    html("header", {}, html("div", {},
      html("h1", {}, "Review of ", name(review.agent)),
      html("p", { class: "quiet" }, `${review.games.toLocaleString("en")} games against `, name(review.opponent),
        `, rules ${review.rules}, seed ${review.seed}`))),
    html("div", { class: "lead" },
      html("p", {}, "It", wins(own)),
      html("p", {}, "On the same deals ", name(review.judge), wins(judges)),
      review.equal_share && html("p", {}, review.equal_share),
      html("p", { class: "costliest" }, inWords(review.costliest).replaceAll(/-(?=\d)/g, "−")))];
}

function drawReview(review, open) {
  const { kinds, total } = review;
  const ends = [total ?? [], kinds].flat().flatMap((each) => each.ci95);
  const scale = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const loss = ({ cost, regret, replay }) => (review.left_out
    ? regretInShort(regret, replay.analysis.judge_unit)
    : `${points(-cost, 0)} points`);
  const examples = (kind) => kind.examples.map((example) => button(
    `game ${example.game}, step ${example.step}: ${loss(example)}`,
    () => open(example),
    { class: "example", "data-example": exampleName(example) }));
  const heading = (text, note, attributes) => html("th", { scope: "col", ...attributes }, text, html("small", {}, note));
  return html("div", { class: "review" },
    review.results && drawResults(review),
    kinds.length > 0 && html("p", { class: "quiet" },
      "Each row is what the agent gains when the judge overrules only that kind of move, with its 95% interval.",
      kinds.length > 1 && " The rows are sorted by the gain in win rate, largest first.",
      " A point is a hundredth of a win."),
    html("table", { class: "kinds panel" },
      html("thead", {}, html("tr", {},
        heading("kind of mistake", review.left_out
          ? "and examples, with the judge's own estimate of their loss"
          : "and its clearest examples, with their cost"),
        heading("a game", "moves"),
        heading("win rate", "points, 95% interval"),
        html("td", { class: "chart" }),
        heading("cards", "of final lead"))),
      html("tbody", {}, kinds.map((kind) => drawRow(kind, scale, fixed(kind.per_game, 2),
        html("b", {}, inWords(kind.label)),
        html("p", {}, kind.explanation),
        html("div", { class: "buttons" }, kind.examples.length > 0
          ? examples(kind)
          : html("span", { class: "quiet" }, review.no_example))))),
      total && html("tfoot", {}, drawRow(total, scale, null,
        html("b", {}, "the whole gap"), html("p", {}, name(review.judge), " plays every move.")))),
    total && html("p", { class: "quiet" }, review.caveat),
    review.left_out && html("p", { class: "left-out quiet" }, review.left_out));
}
