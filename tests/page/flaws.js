// Gives a line for each thing that sticks out, is cut off, or lies on another.
() => {
  const flaws = [], root = document.querySelector("dialog[open]") ?? document.body;
  const all = (selector) => [...root.querySelectorAll(selector)].filter((each) => each.checkVisibility({ visibilityProperty: true }));
  const box = (node) => node.getBoundingClientRect();
  const inkOf = (node) => { const range = new Range(); range.selectNodeContents(node); return box(range); };
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const inside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const apart = (things) => things.forEach(([one, a], index) => things.slice(0, index).forEach(([other, b]) => {
    if (overlap(a, b)) flaws.push(`${one} lies on ${other}`);
  }));
  if (document.documentElement.scrollWidth > innerWidth) flaws.push("the page is wider than the screen");
  const drawn = [
    ...all(".place .cards").map((each) => [each.parentNode.dataset.place, box(each), each]),
    ...all(":is(.others:not(.rows), .middle, .felt > .player) :is(.label, .needs), .rows :is(.label b, .more span)").map((each) => [each.textContent, inkOf(each), each]),
    ...all(".player .opener").map((each) => [each.textContent, box(each), each])];
  apart(drawn);
  for (const [what, where, node] of drawn) {
    if (!inside(where, box(node.closest(".player, .middle"))) || !inside(where, box(node.closest(".felt")))) flaws.push(`${what} sticks out`);
  }
  for (const card of all(".fan .cards > div:not(:last-child)")) {
    if (box(card.nextSibling).top - box(card).top < 0.33 * box(card).width) flaws.push("a card's rank is covered");
  }
  const controls = all(":is(button, a, select, input):not(.felt *)");
  apart(controls.map((each) => [each.ariaLabel ?? each.textContent, box(each)]));
  apart(all(".viewer > :not(.first-screen)").map((each) => [each.className, box(each)]));
  for (const each of all(".controls, .bar")) if (each.scrollWidth > each.clientWidth + 1) flaws.push("the buttons stick out");
  for (const each of all(":is(button, a, p, td, th, dd, h1):not(.felt *)")) {
    if (each.scrollWidth > each.clientWidth + 1) flaws.push(`${each.textContent} is cut off`);
  }
  return flaws;
}
