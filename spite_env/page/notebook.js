// In a notebook's frame: grow to fit, and take the notebook's theme, where the notebook lets us.

if (window.frameElement) {
  document.documentElement.classList.add("framed");
  const fit = () => (frameElement.style.height = `${document.body.offsetHeight + 2}px`);
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(document.body);

  // Notebooks name their themes in different ways, but light text always means a dark one.
  const followTheme = () => {
    const [red, green, blue] = parent.getComputedStyle(frameElement).color.match(/[\d.]+/g) ?? [];
    document.documentElement.style.colorScheme = Number(red) + Number(green) + Number(blue) > 384 ? "dark" : "light";
  };
  followTheme();
  setInterval(followTheme, 500);
}
