// Shows the page's game or review, and hands the keys to whichever viewer is open.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");
let viewer = null;
let goBack = null;

function showGame(game, ...above) {
  viewer = new Viewer(game);
  refill(main, above, viewer.node);
  viewer.start();
}

function showReview(review) {
  const table = drawReview(review, (game, opener) => {
    goBack = () => {
      viewer.pause();
      viewer = goBack = null;
      refill(main, table);
      opener.focus();
    };
    const back = button("← All kinds", goBack, { class: "back", title: "Escape" });
    showGame(game, back);
    viewer.node.tabIndex = -1;
    viewer.node.focus({ preventScroll: true });
    back.scrollIntoView({ block: "nearest" });
  });
  refill(main, table);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") goBack?.();
  else viewer?.press(event);
});

if (data.review) showReview(data.review);
else showGame(data.game);

// In a notebook the frame grows to fit, where the notebook lets it.
if (window.frameElement) {
  const fit = () => (window.frameElement.style.height = `${document.body.offsetHeight + 2}px`);
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(document.body);
}
