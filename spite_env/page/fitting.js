// Chooses the largest drawing of the table that leaves room on the screen for what is said of it.

const NARROW_TABLE = 540;
const NOTEBOOK_HEIGHT = 600; // A frame grows with its page, so its own height says nothing.

const screenHeight = () => (window.frameElement ? NOTEBOOK_HEIGHT : document.documentElement.clientHeight);

/**
 * From the best to the smallest. A layout has the width of a `card`, how many cards `deep` a pile is
 * drawn, and how the far players are: in `full`, as `panels` of smaller cards, or as `rows` of corners.
 */
function* layoutsFor(width, { players, rules }) {
  const [isNarrow, others, bonus] = [width < NARROW_TABLE, players.length - 1, rules.bonus_kings ? 1.2 : 0];
  const largest = Math.floor(Math.min(96, (width - 40) / ((isNarrow ? 5.7 : 11.6) + bonus)));
  function* shrinking(far, deep, from, to) {
    const most = Math.max(1, Math.min(3, Math.floor(width / (far === "rows" ? 275 : 240 + 30 * bonus))));
    const across = Math.ceil(others / Math.ceil(others / most));
    const each = (width - (isNarrow ? 16 : 38)) / across;
    const farLimit = far === "rows" ? Math.min(34, (each - 68) / (7.75 + bonus)) : (each - 12) / (5.9 + bonus);
    for (let card = Math.min(from, largest); card >= Math.min(to, largest); card -= 2) {
      const farCard = Math.floor(Math.min(farLimit, others > 1 || far === "rows" ? Math.max(0.72 * card, 34) : card));
      yield { isNarrow, far, across, deep, card, farCard, farDeep: others > 1 ? Math.min(deep, 4) : deep };
    }
  }
  const far = others === 1 && !isNarrow ? "full" : "panels";
  for (const deep of [7, 6, 5]) yield* shrinking(far, deep, largest, largest);
  yield* shrinking(far, 4, largest, 50);
  yield* shrinking(far, 3, 54, others > 1 ? 44 : 38);
  if (others === 1) yield* shrinking(far, 2, 42, 36);
  else yield* shrinking("rows", 3, 54, 40);
  yield* shrinking("rows", 2, 42, 30);
}

/** `draw` is given each layout in turn, until the stage fits. Its style says what must fit `--below`. */
function fitToScreen(stage, game, draw) {
  const below = parseFloat(getComputedStyle(stage).getPropertyValue("--below"));
  const room = screenHeight() - (stage.getBoundingClientRect().top + scrollY) - below;
  for (const layout of layoutsFor(stage.clientWidth, game)) {
    draw(layout);
    if (stage.offsetHeight <= room) return;
  }
}
