// Making elements, and writing figures. Text only ever goes in as text, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  return refill(node, children);
}

/** Children may be nested in arrays. Those that are false or missing are left out. */
function refill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

/** A name that a user chose. It cannot turn the direction of the text around it. */
function name(text) {
  return html("bdi", { class: "name" }, text);
}

function drawSeat(game, seat) {
  return [html("span", { class: `seat seat-${seat}` }, seat), name(game.players[seat])];
}

/** Rounds as Python does, so that the page and the text agree: the exact value, and a tie to even. */
const fixed = (number, digits) => new Intl.NumberFormat("en", {
  minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven", useGrouping: false,
}).format(number.toFixed(30));

function signed(number, digits = 1) {
  const size = fixed(Math.abs(number), digits);
  return (number < 0 && Number(size) > 0 ? "−" : "+") + size;
}

const points = (share, digits = 1) => signed(100 * share, digits);
const percent = (share, digits = 0) => `${fixed(100 * share, digits)}%`;
const range = ([low, high], format) => `${format(low)} to ${format(high)}`;
const inWords = (kind) => kind.replaceAll("_", " ");
