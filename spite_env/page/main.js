// Shows the page's game or review, as the address says, and hands the keys to whichever viewer is open.

const { game, review } = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");
const address = new Address(followAndReveal);
let viewer = null;

const examples = new Map(review?.kinds.flatMap((kind) => kind.examples.map((each) => [exampleName(each), each])));
const kinds = review && drawReview(review, (example) => goTo({ example: exampleName(example) }));

function goTo(place) {
  address.go(place);
  followAndReveal();
}

function followAndReveal() {
  follow();
  viewer?.reveal();
}

function openExample(example) {
  const back = button("← All kinds", () => goTo({}), { class: "leave", title: "Escape" });
  viewer = new Viewer(example.replay, address, { within: { example: exampleName(example) }, before: back });
  refill(main, viewer.node).firstChild.tabIndex = -1;
  viewer.node.focus({ preventScroll: true });
}

function follow() {
  const [left, wanted] = [viewer?.options.within?.example, address.text("example")];
  viewer?.pause();
  if (game && !viewer) refill(main, (viewer = new Viewer(game, address)).node);
  else if (examples.has(wanted) && wanted !== left) openExample(examples.get(wanted));
  else if (review && !examples.has(wanted)) {
    viewer = null;
    refill(main, kinds).querySelector(`[data-example="${left}"]`)?.focus();
  }
  viewer?.follow();
}

follow(); // A notebook must not scroll to each of its pages as it opens.

onKey((event) => {
  if (event.key === "Escape" && review && viewer) goTo({});
  else viewer?.press(event);
});
