// What there is to say about a move: the verdict, the chances, and who would have played what.

const SHOWN_MISTAKES = 6;
const SUIT_SIGNS = { C: "♣", D: "♦", H: "♥", S: "♠" };

// A numbered card is told from other numbers by its place, straight after the verb.
const CARD_IN_A_MOVE = /\b([A2-9TJQK][♣♦♥♠CDHS]|XX|(?<=^(?:build|discard) [\dW ]*)(?:\d+|W))(?!\w)/;

function drawChip(card) {
  if (card === JOKER) return html("b", { class: "chip" }, "joker");
  if (isNumbered(card)) return html("b", { class: `chip numbered ${numberColour(card)}` }, card);
  const sign = SUIT_SIGNS[card[1]] ?? card[1];
  return html("b", { class: "♦♥".includes(sign) ? "chip red" : "chip" }, rankLabel(card[0]) + sign);
}

/** Our own sentence about a move, with its cards set in their colours. */
function withCards(text) {
  return text.split(CARD_IN_A_MOVE).map((part, index) => (index % 2 === 0 ? part : drawChip(part)));
}

/** What the judge holds a move to lose. It is null for one that the judge rules out. */
const regretInShort = (regret, unit = "") => (regret === null ? "ruled out" : `${signed(-regret, 2)} ${unit}`.trim());

/** In few words, so that a phone has room for it under the table. */
function drawVerdict(note, analysis) {
  const judge = name(analysis.judge);
  if (note.verdict === "agreed") return html("p", { class: "verdict" }, judge, ` ${note.agreement}.`);
  const [kind, better] = [inWords(analysis.kinds[note.kind].label), [judge, " would ", withCards(note.better.text), "."]];
  if (note.verdict === "opinion") {
    return html("p", { class: "verdict" }, html("b", {}, "A difference of opinion", analysis.left_out && `: ${kind}`, ". "), better);
  }
  return html("p", { class: "verdict mistake" }, html("b", {}, `Mistake: ${kind}, ${points(-note.cost)} points. `), better);
}

function drawCost(note, { kinds }) {
  const cost = (share) => fixed(100 * share, 1);
  return html("p", { class: "cost" }, kinds[note.kind].explanation,
    ` Rollouts put the cost at ${cost(note.cost)} points (${range(note.cost_ci95, cost)}), and ${fixed(note.cost_in_cards, 1)} cards.`);
}

function drawTurn(game, turn) {
  const figure = (label, text) => html("div", {}, html("dt", {}, label), html("dd", {}, text));
  return html("div", { class: "turn" },
    html("p", { class: "quiet" }, "Chance of winning for ", drawSeat(game, turn.seat), " in this turn"),
    html("dl", { class: "figures" },
      figure("before", percent(turn.chance_before)),
      figure("the cards", points(turn.luck, 0)),
      figure("the play", points(turn.play, 0)),
      figure("after", percent(turn.chance_after))));
}

function drawChoices(note, analysis) {
  const isAsked = note.choices.some(([, , , marks]) => marks.includes("agent"));
  const agentsCell = (score, marks) => {
    if (score === null) return html("td", {}, marks.includes("agent") && (marks.includes("played") ? "its choice" : "it would"));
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

/** There is no `turn` and no luck without chances. One player's page has no `note` on others' moves. */
function drawNote(game, note, turn, isHidden) {
  if (isHidden) {
    return [html("p", { class: "quiet" }, "This view does not show what another player had to choose from."), turn && drawTurn(game, turn)];
  }
  return [
    note.verdict === "mistake" && drawCost(note, game.analysis),
    turn && drawTurn(game, turn),
    note.new_cards.length > 0 && html("p", { class: "quiet" },
      "New cards: ", note.new_cards.map((card, index) => [index > 0 && " ", drawChip(card)]), turn && `, worth ${points(note.luck)} points`, "."),
    drawChoices(note, game.analysis),
  ];
}

/** What a language model wrote is only ever text, whatever markup it holds. */
function drawReply(reply) {
  const verdict = `Refused${reply.forfeits ? ", and it forfeits" : ""}: `;
  return html("div", { class: reply.fault ? "reply refused" : "reply" },
    html("p", { class: "quiet" }, `player ${reply.seat} wrote${reply.text.trim() ? "" : " nothing"} at step ${reply.step}`),
    reply.text.trim() && html("pre", { tabindex: 0 }, reply.text.trim()),
    reply.fault && html("p", {}, html("b", {}, verdict), reply.problem, "."));
}

/** A player's luck and mistakes, and how to rank and label those. */
function accountOfMistakes({ notes, totals }, seat) {
  const total = totals[seat];
  const count = `${total.mistakes || "no"} mistake${total.mistakes === 1 ? "" : "s"}`;
  return {
    summary: [
      total.luck !== null && `luck ${points(total.luck, 0)} points, and `, count,
      total.mistakes > 0 && ` that cost ${fixed(100 * total.cost, 0)}`, "."],
    size: (index) => notes[index].cost,
    figure: (index) => points(-notes[index].cost, 0),
  };
}

/** Where no mistake can be confirmed: the moves that the judge would not have made. */
function accountOfOpinions({ notes, judge, judge_unit }, count) {
  return {
    summary: [
      name(judge), ` would change ${count || "no"} move${count === 1 ? "" : "s"}`,
      count > 0 && [". The largest differences, by its own values", judge_unit && [" in ", name(judge_unit)]],
      count > 0 ? ":" : "."],
    size: (index) => notes[index].regret ?? Number.MAX_VALUE,
    figure: (index) => regretInShort(notes[index].regret),
  };
}

/** `disputed` are the indices of the seat's moves to choose from, for a few buttons. */
function drawAccount(game, seat, disputed, goTo) {
  const { analysis } = game;
  const { summary, size, figure } = analysis.left_out
    ? accountOfOpinions(analysis, disputed.length)
    : accountOfMistakes(analysis, seat);
  const largest = disputed.toSorted((one, other) => size(other) - size(one));
  const label = (index) => `${game.first + index}: ${inWords(analysis.kinds[analysis.notes[index].kind].label)} ${figure(index)}`;
  return html("div", { class: "account panel" },
    html("h2", {}, drawSeat(game, seat)),
    html("p", { class: "quiet" }, game.excerpt ? `In ${game.excerpt}: ` : "In the whole game: ", summary),
    game.forfeiter === seat && html("p", { class: "quiet" }, "It then gave no legal move, and forfeited."),
    html("div", { class: "buttons" },
      largest.slice(0, SHOWN_MISTAKES).map((index) => button(label(index), () => goTo(index)))));
}
