// Picking a card and putting it somewhere: by two taps, by a drag, or by the keyboard.
// A choice is one of the person's cards, with its `targets`: for each place a move, or a `refusal`.

const DRAG_START_PX = 6;
const ELSEWHERE = "a card goes on a stack, or from your hand on one of your own piles";

const isLegal = (target) => target?.action !== undefined;

function placeInWords(place) {
  const [, seat, part, pile] = place.split(".");
  return { payoff: `the payoff pile of player ${seat}`, discards: `pile ${pile}`, hand: "your hand", bonus: "your bonus pile" }[part]
    ?? `stack ${seat}`;
}

class Picker {
  /** `onPick()` follows a change of `picked`. `onPut(target)` is given a move or a refusal. */
  constructor(table, onPick, onPut) {
    Object.assign(this, { table, onPick, onPut, choices: [], sources: new Map() });
    const { felt } = table;
    felt.addEventListener("click", (event) => this.click(event), true);
    felt.addEventListener("pointerdown", (event) => this.press(event));
    felt.addEventListener("pointermove", (event) => this.drag(event));
    for (const type of ["pointerup", "pointercancel"]) felt.addEventListener(type, (event) => this.release(event));
  }

  /** With no choices, nothing can be picked. */
  offer(choices) {
    this.choices = choices;
    this.picked = null;
    this.endDrag();
  }

  /** Makes buttons of the cards that can be picked. Call it whenever the table has been drawn. */
  attach() {
    this.sources = new Map();
    for (const choice of this.choices) {
      const place = this.table.place(choice.from);
      const cards = [...place.children].filter((each) => each.firstChild.dataset.card === choice.card);
      const isOnTop = cards.includes(place.lastChild);
      const spots = choice.from.endsWith("hand") ? cards : isOnTop ? [place] : [];
      for (const spot of spots) this.sources.set(spot, { ...choice, index: [...place.children].indexOf(spot) });
    }
    const same = (choice) => choice.from === this.picked?.from && choice.index === this.picked.index;
    this.picked = [...this.sources.values()].find(same) ?? null;
    this.mark();
  }

  mark() {
    for (const spot of this.table.felt.querySelectorAll(".spot")) {
      spot.classList.remove("spot", "source", "picked", "lit", "ending");
      for (const attribute of ["role", "aria-label", "aria-pressed"]) spot.removeAttribute(attribute);
      if (!this.sources.has(spot)) spot.removeAttribute("tabindex");
    }
    const make = (spot, label, ...classes) => {
      spot.classList.add("spot", ...classes.filter(Boolean));
      Object.assign(spot, { tabIndex: 0, role: "button", ariaLabel: label });
    };
    for (const [spot, choice] of this.sources) {
      const where = choice.from.endsWith("payoff") ? "your payoff pile" : placeInWords(choice.from);
      make(spot, `${faceOf(choice.card)[1]}, from ${where}`, "source", choice === this.picked && "picked");
      spot.ariaPressed = String(choice === this.picked);
    }
    for (const [place, target] of Object.entries(this.picked?.targets ?? {})) {
      const spot = this.table.place(place);
      if (isLegal(target)) make(spot, target.text, "lit", target.ends_turn && "ending");
      else if (place.startsWith("builds")) make(spot, `${placeInWords(place)}: ${target.refusal}`);
    }
  }

  pick(choice) {
    this.picked = choice;
    this.mark();
    this.onPick();
  }

  /** Whether the tap meant anything here. Otherwise it lists the pile's cards. */
  tap(node) {
    const source = this.sources.get(node.closest(".source"));
    const target = this.picked?.targets[node.closest(".place")?.dataset.place];
    if (source && !isLegal(target)) this.pick(source === this.picked ? null : source);
    else if (this.picked && node.closest(".place")) this.put(node);
    else if (this.picked) this.pick(null);
    else return false;
    return true;
  }

  put(node) {
    this.onPut(this.picked.targets[node.closest(".place").dataset.place] ?? { refusal: ELSEWHERE });
  }

  click(event) {
    // The second click of a double click would put the card back, or open the pile that it went to.
    const spot = `${event.target.closest(".place")?.dataset.place} ${this.sources.get(event.target.closest(".hand .source"))?.index}`;
    const isSpent = this.hasDragged || (event.detail > 1 && spot === this.lastClicked);
    this.lastClicked = spot;
    const isOpener = event.target.closest(".opener, .more") && !(this.picked && event.target.closest(".more"));
    this.hasDragged = false;
    if (isSpent || (!isOpener && this.tap(event.target))) event.preventDefault();
  }

  press(event) {
    const spot = event.target.closest(".source");
    this.hasDragged = false;
    if (spot && event.button === 0 && event.isPrimary) this.held = { spot, x: event.clientX, y: event.clientY };
  }

  drag(event) {
    if (!this.held || !event.isPrimary) return;
    if (event.buttons === 0) return this.endDrag(); // It was let go outside the table.
    const { spot, x, y } = this.held;
    if (!this.ghost && Math.hypot(event.clientX - x, event.clientY - y) < DRAG_START_PX) return;
    if (!this.ghost) {
      this.pick(this.sources.get(spot));
      this.table.felt.append((this.ghost = html("div", { class: "ghost" }, drawCard(this.picked.card))));
      this.table.felt.setPointerCapture(event.pointerId);
    }
    Object.assign(this.ghost.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
  }

  release(event) {
    if (this.ghost && event.type === "pointerup") {
      this.hasDragged = true;
      const place = document.elementFromPoint(event.clientX, event.clientY)?.closest(".place");
      if (place && place.dataset.place !== this.picked.from) this.put(place);
    }
    this.endDrag();
  }

  endDrag() {
    this.ghost?.remove();
    this.held = this.ghost = null;
  }

  /** The arrows go round the cards, or once one is picked round the places that take it. */
  turnFocus(direction) {
    const all = (selector) => [...this.table.felt.querySelectorAll(selector)];
    const lit = [...all(".lit:not(.ending)"), ...all(".lit.ending")];
    const spots = lit.length > 0 ? lit : all(".source");
    const at = spots.indexOf(document.activeElement);
    spots.at(at < 0 ? Math.min(direction, 0) : (at + direction) % spots.length)?.focus();
  }

  /** Whether the key was one of ours. */
  key(event) {
    const direction = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (direction && this.sources.size > 0) this.turnFocus(direction);
    else if (["Enter", " "].includes(event.key) && event.target.matches(".spot")) {
      const before = this.picked;
      if (!event.repeat) this.tap(event.target);
      if (this.picked && this.picked !== before && this.table.felt.querySelector(".lit")) {
        event.target.blur();
        this.turnFocus(1);
      }
    } else if (event.key === "Escape" && this.picked) {
      const [spot] = [...this.sources].find(([, choice]) => choice === this.picked);
      this.pick(null);
      spot.focus();
    } else return false;
    return true;
  }
}
