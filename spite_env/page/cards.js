// Playing cards, drawn as shapes so that no font need have the suits. A card is 100 by 140.

const SUIT_SHAPES = {
  C: "M0-10a4.7 4.7 0 0 0-3.9 7.3A4.7 4.7 0 1 0-1 3.6C-1.1 6.5-2.2 8.6-4 10h8C2.2 8.6 1.1 6.5 1 3.6A4.7 4.7 0 1 0 3.9-2.7 4.7 4.7 0 0 0 0-10z",
  D: "M0-10Q3.4-4.4 8 0 3.4 4.4 0 10-3.4 4.4-8 0-3.4-4.4 0-10z",
  H: "M0 10C-3 5-9.5 1-9.5-4.4-9.5-10.6-1.5-11.4 0-4.8 1.5-11.4 9.5-10.6 9.5-4.4 9.5 1 3 5 0 10z",
  S: "M0-10C-3-5.5-9-2.5-9 2.2-9 7-2.8 7.8-.9 3.8-1.1 6.6-2.2 8.6-4 10h8C2.2 8.6 1.1 6.6.9 3.8 2.8 7.8 9 7 9 2.2 9-2.5 3-5.5 0-10z",
};
const SUIT_NAMES = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANKS = "A23456789TJQK";

// For each rank, how far down the pips stand: those at both sides, and those in the middle.
const PIPS = {
  2: [[], [0, 1]],
  3: [[], [0, 0.5, 1]],
  4: [[0, 1], []],
  5: [[0, 1], [0.5]],
  6: [[0, 0.5, 1], []],
  7: [[0, 0.5, 1], [0.25]],
  8: [[0, 0.5, 1], [0.25, 0.75]],
  9: [[0, 1 / 3, 2 / 3, 1], [0.5]],
  T: [[0, 1 / 3, 2 / 3, 1], [1 / 6, 5 / 6]],
};
const HEADWEAR = {
  J: "M39 51q-4-9 8-10 12-1 18 4l-4 6z",
  Q: "M40 51l-3-9 7 4 6-8 6 8 7-4-3 9z",
  K: "M40 51l-2-13 6 6 2-7 4 6 4-6 2 7 6-6-2 13z",
};

const [JOKER, WILD] = ["XX", "W"];
const STAR = "M50 50l8.5 24H84L63.5 89.5 71 114 50 99.5 29 114l7.5-24.5L16 74h25.5z";
const JESTERS_CAP = "M30 108L16 72l24 12 10-32 10 32 24-12-14 36z";

const rankLabel = (letter) => (letter === "T" ? "10" : letter);
const isNumbered = (card) => /^(\d+|W)$/.test(card);
const numberColour = (card) => (card === WILD ? "wild" : ["low", "mid", "high"][Math.floor((card - 1) / 4)]);

function pip(suit, x, y, size, isUpsideDown = false) {
  const transform = `translate(${x} ${y}) scale(${isUpsideDown ? -size : size})`;
  return svg("path", { d: SUIT_SHAPES[suit], transform });
}

/** The shapes, and the same again turned half round, as a card reads from either end. */
function bothWays(draw) {
  return [svg("g", {}, draw()), svg("g", { transform: "rotate(180 50 70)" }, draw())];
}

function court(rank, suit) {
  const figure = () => [
    svg("path", { d: "M27 70q3-8 15-9h16q12 1 15 9z" }),
    svg("circle", { class: "skin", cx: 50, cy: 55, r: 9.5 }),
    svg("path", { class: "gold", d: HEADWEAR[rank] }),
    svg("path", { class: "features", d: "M46 55v1M54 55v1M47.5 60q2.5 1.5 5 0" }),
    pip(suit, 27, 46, 0.55),
  ];
  const frame = svg("rect", { class: "frame", x: 17, y: 35, width: 66, height: 70, rx: 3 });
  return [frame, bothWays(figure), svg("path", { class: "sash", d: "M27 70h46" })];
}

function middleOf(rank, suit) {
  if (rank === "A") return pip(suit, 50, 70, 2.5);
  if (rank in HEADWEAR) return court(rank, suit);
  const [sides, middle] = PIPS[rank];
  const at = (x) => (down) => pip(suit, x, 45 + 50 * down, 0.82, down > 0.5);
  return [sides.map(at(30)), sides.map(at(70)), middle.map(at(50))];
}

function suitedFace([rank, suit]) {
  const corner = () => [
    svg("text", { x: 7, y: 28 }, rankLabel(rank)),
    pip(suit, rank === "T" ? 53 : 41, 17.5, 0.95),
  ];
  const label = `${rankLabel(rank)} of ${SUIT_NAMES[suit]}`;
  return ["DH".includes(suit) ? "red" : "black", label, middleOf(rank, suit), bothWays(corner)];
}

function jokerFace() {
  return ["joker", "joker",
    svg("text", { x: 5, y: 27, textLength: 61, lengthAdjust: "spacingAndGlyphs" }, "Joker"),
    svg("path", { d: JESTERS_CAP }),
    svg("rect", { class: "gold", x: 27, y: 106, width: 46, height: 11, rx: 4 }),
    [[16, 72], [50, 52], [84, 72]].map(([cx, cy]) => svg("circle", { class: "gold", cx, cy, r: 7 }))];
}

function numberedFace(card, countsAs) {
  const number = card === WILD ? countsAs : card;
  const label = card === WILD ? `wild${number ? ` as ${number}` : ""}` : card;
  return [`numbered ${numberColour(card)}`, label,
    svg("rect", { class: "ground", x: 5, y: 4, width: 90, height: 132, rx: 6 }),
    svg("text", { x: 10, y: 31 }, card),
    number ? svg("text", { class: "large", x: 49, y: 111 }, number) : svg("path", { d: STAR })];
}

function cardBack() {
  const inset = (by) => ({ x: by, y: by, width: 100 - 2 * by, height: 140 - 2 * by, rx: 5 });
  return ["back", "a face-down card",
    svg("rect", inset(6)),
    svg("rect", { class: "ornament", ...inset(13) }),
    svg("path", { class: "ornament", d: "M50 24l28 46-28 46-28-46zM50 46l14 24-14 24-14-24z" })];
}

/** A face is its classes, its label, and then its shapes. */
function faceOf(card, countsAs) {
  if (card === null) return cardBack();
  if (card === JOKER) return jokerFace();
  return isNumbered(card) ? numberedFace(card, countsAs) : suitedFace(card);
}

/** A card such as "TH", or the back of one for null. A numbered wild shows what it `countsAs`. */
function drawCard(card, countsAs, isCorner) {
  const [classes, label, ...shapes] = faceOf(card, countsAs);
  const attributes = {
    viewBox: isCorner && card ? "0 0 68 35" : "0 0 100 140",
    preserveAspectRatio: "none",
    role: "img",
    class: `card ${classes}`,
    "aria-label": label,
    "data-card": card ?? undefined,
  };
  return svg("svg", attributes, svg("rect", { class: "paper", x: 0.5, y: 0.5, width: 99, height: 139, rx: 9 }), shapes);
}
