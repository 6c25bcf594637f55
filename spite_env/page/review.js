// A review: the table of kinds, from which each example opens in a viewer.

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
  const figure = (label, ...content) => html("td", { "data-label": label }, content);
  return html("tr", {},
    html("th", { scope: "row" }, about),
    figure("a game", perGame && html("b", {}, perGame)),
    figure("win rate", html("b", {}, points(gain.gain)), html("small", {}, range(gain.ci95, points))),
    html("td", { class: "chart" }, drawGain(gain, scale)),
    figure("cards", html("b", {}, signed(gain.cards, 2)), html("small", {}, range(gain.cards_ci95, (end) => signed(end, 2)))));
}

function drawReview(review, open) {
  const { kinds, total, results: [own, judges] } = review;
  const wins = (result) => [" wins ", html("b", {}, percent(result.win_rate, 1)), `: ${result.outcomes}.`];
  const ends = [total, ...kinds].flatMap((each) => each.ci95);
  const scale = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const loss = ({ cost, regret, replay }) => (review.left_out
    ? regretInShort(regret, replay.analysis.judge_unit)
    : points(-cost, 0));
  const examples = (kind) => kind.examples.map((example) => button(
    `game ${example.game}, step ${example.step}: ${loss(example)}`,
    (event) => open(example.replay, event.target),
    { class: "example" }));
  const heading = (text, note, attributes) => html("th", { scope: "col", ...attributes }, text, html("small", {}, note));
  return html("div", { class: "review" },
    html("header", {}, html("div", {},
      html("h1", {}, "Review of ", name(review.agent)),
      html("p", { class: "quiet" }, `${review.games.toLocaleString("en")} games against `, name(review.opponent),
        `, rules ${review.rules}, seed ${review.seed}`))),
    html("div", { class: "lead" },
      html("p", {}, "It", wins(own)),
      html("p", {}, "On the same deals ", name(review.judge), wins(judges)),
      review.equal_share && html("p", {}, review.equal_share),
      html("p", {}, kinds.length > 0
        ? "Each row is what it gains when the judge overrules only that kind of move."
        : "The judge would have changed none of its moves.")),
    html("table", { class: "kinds panel" },
      html("thead", {}, html("tr", {},
        heading("kind of mistake", review.left_out
          ? "and examples, with the judge's own estimate of their loss"
          : "and its clearest examples, with their cost in points"),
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
      html("tfoot", {}, drawRow(total, scale, null,
        html("b", {}, "the whole gap"), html("p", {}, name(review.judge), " plays every move.")))),
    html("p", { class: "quiet" }, review.caveat),
    review.left_out && html("p", { class: "left-out quiet" }, review.left_out));
}
