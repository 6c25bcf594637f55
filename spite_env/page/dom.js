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

/** It closes with Escape, its button, or a tap outside it. */
function showDialog(title, ...content) {
  const dialog = html("dialog", { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() },
    html("div", { class: "sheet", tabindex: -1 },
      html("div", { class: "title" }, html("h2", { id: "dialog-title" }, title), button("Close", () => dialog.close())),
      content));
  dialog.addEventListener("click", (event) => event.target === dialog && event.detail < 2 && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** The page's own keys: none that the browser or an open dialog has a use for. */
function onKey(press) {
  document.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))) press(event);
  });
}

// What was clicked or tapped does not keep the keys, as what the keyboard has reached does.
let isPointing = false;
addEventListener("pointerdown", () => (isPointing = true), true);
addEventListener("keydown", () => (isPointing = false), true);
addEventListener("click", ({ target }) => isPointing && target.closest("a, button")?.blur(), true);
addEventListener("change", ({ target }) => isPointing && !target.form && target.blur(), true);

/** A name that a user chose. It cannot turn the direction of the text around it. */
function name(text) {
  return html("bdi", { class: "name" }, text);
}

function drawSeat(game, seat) {
  return [html("span", { class: `seat seat-${seat}` }, seat), name(game.players[seat])];
}

function drawRivals(names) {
  return names.length > 1 && new Set(names).size === 1
    ? [`${names.length} × `, name(names[0])]
    : names.map((each, index) => [index > 0 && ", ", name(each)]);
}

/** Every seat in its order of play, from that one. */
const seatsFrom = (players, first) => players.map((_, place) => (first + place) % players.length);
const rivalsOf = (players, seat) => seatsFrom(players, seat).slice(1).map((each) => players[each]);
const drawPlayers = (players, seat = 0) => [name(players[seat]), " against ", drawRivals(rivalsOf(players, seat))];

/** Rounds as Python does, so that the page and the text agree: the exact value, and a tie to even. */
const fixed = (number, digits) => new Intl.NumberFormat("en", {
  minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven", useGrouping: false,
  signDisplay: "negative",
}).format(number.toFixed(30)).replace("-", "−");

const signed = (number, digits = 1) => fixed(number, digits).replace(/^(?!−)/, "+");

const points = (share, digits = 1) => signed(100 * share, digits);
const percent = (share, digits = 0) => `${fixed(100 * share, digits)}%`;
const range = ([low, high], format) => `${format(low)} to ${format(high)}`;
const inWords = (kind) => kind.replaceAll("_", " ");
