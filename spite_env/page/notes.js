// What there is to say about a move: the verdict, the chances, and who would have played what.

const SHOWN_MISTAKES = 6;
const SUIT_SIGNS = { C: "♣", D: "♦", H: "♥", S: "♠" };

/** Our own sentence about a move, with its cards set in their colours. */
function withCards(text) {
  return text.split(/\b([A2-9TJQK][♣♦♥♠CDHS])(?!\w)/).map((part, index) => {
    if (index % 2 === 0) return part;
    const sign = SUIT_SIGNS[part[1]] ?? part[1];
    return html("b", { class: "♦♥".includes(sign) ? "chip red" : "chip" }, rankLabel(part[0]) + sign);
  });
}

function drawVerdict(note, analysis) {
  const judge = name(analysis.judge);
  if (note.verdict === "agreed") return html("p", { class: "verdict" }, judge, " sees no better move.");
  const better = [judge, " would ", withCards(note.better.text), "."];
  if (note.verdict === "opinion") {
    return html("p", { class: "verdict" }, html("b", {}, "A difference of opinion. "), better);
  }
  const cost = (share) => fixed(100 * share, 1);
  return html("div", { class: "verdict mistake" },
    html("p", {}, html("b", {}, `Mistake: ${inWords(note.kind)}. `), analysis.kinds[note.kind]),
    html("p", {}, better),
    html("p", {}, "Rollouts put the cost at ", html("b", {}, `${cost(note.cost)} points`),
      ` (${range(note.cost_ci95, cost)}), and ${fixed(note.cost_in_cards, 1)} cards.`));
}

function drawTurn(turn) {
  const figure = (label, text) => html("div", {}, html("dt", {}, label), html("dd", {}, text));
  return html("dl", { class: "figures", "aria-label": "this turn, for the one who plays it" },
    figure("before the turn", percent(turn.chance_before)),
    figure("the cards", points(turn.luck, 0)),
    figure("the play", points(turn.play, 0)),
    figure("after it", percent(turn.chance_after)));
}

function drawChoices(note, analysis) {
  const isAsked = note.choices.some(([, , , marks]) => marks.includes("agent"));
  const agentsCell = (score, marks) => {
    if (score === null) return html("td", {}, marks.includes("agent") && "its choice");
    if (!analysis.has_probabilities) return html("td", {}, signed(score, 2));
    return html("td", { class: "likely", style: `--share: ${percent(score)}` }, percent(score));
  };
  const heading = (who, unit) => html("th", { scope: "col" }, name(who), html("small", {}, unit));
  return html("table", { class: "choices" },
    html("thead", {}, html("tr", {},
      html("th", { scope: "col" }, "move"),
      isAsked && heading(analysis.agent, analysis.has_probabilities ? "probability" : analysis.agent_unit),
      heading(analysis.judge, analysis.judge_unit))),
    html("tbody", {}, note.choices.map(([text, score, value, marks]) => html("tr", {},
      html("td", {}, withCards(text), " ",
        marks.includes("played") && html("span", { class: "tag played" }, "played"), " ",
        marks.includes("judge") && html("span", { class: "tag better" }, "judge")),
      isAsked && agentsCell(score, marks),
      html("td", {}, value !== null && signed(value, 2))))));
}

/** One player's page has no `turn`, no luck, and no `note` on the other's moves. */
function drawNote(note, turn, analysis, isHidden) {
  if (isHidden) {
    return [turn && drawTurn(turn), html("p", { class: "quiet" }, "This view does not show what the other player had to choose from.")];
  }
  return [
    drawVerdict(note, analysis),
    turn && drawTurn(turn),
    note.new_cards.length > 0 && html("p", { class: "quiet" },
      "New cards: ", withCards(note.new_cards.join(" ")), turn && `, worth ${points(note.luck)} points`, "."),
    drawChoices(note, analysis),
  ];
}

/** A player's luck and mistakes, with a button for the costliest few. */
function drawAccount(game, seat, mistakes, goTo) {
  const { notes, totals } = game.analysis;
  const total = totals[seat];
  const costliest = mistakes.toSorted((one, other) => notes[other].cost - notes[one].cost);
  const count = `${total.mistakes || "no"} mistake${total.mistakes === 1 ? "" : "s"}`;
  const label = (index) => `${game.first + index}: ${inWords(notes[index].kind)} ${points(-notes[index].cost, 0)}`;
  return html("div", { class: "panel" },
    html("h2", {}, drawSeat(game, seat)),
    html("p", { class: "quiet" }, game.excerpt ? `In ${game.excerpt}: ` : "In the whole game: ",
      total.luck !== null && `luck ${points(total.luck, 0)} points, and `, count,
      total.mistakes > 0 && ` that cost ${fixed(100 * total.cost, 0)}`, "."),
    html("div", { class: "buttons" },
      costliest.slice(0, SHOWN_MISTAKES).map((index) => button(label(index), () => goTo(index)))));
}
