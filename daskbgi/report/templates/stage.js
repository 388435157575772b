const byId = (id) => document.getElementById(id);
const stage = byId("stage");
const divider = byId("divider");
// Per cent of the picture's width by which an arrow key moves the divider.
const KEY_STEP = 5;

function splitAt(percent) {
  const within = Math.min(Math.max(percent, 0), 100);
  stage.style.setProperty("--split", `${within}%`);
  divider.setAttribute("aria-valuenow", Math.round(within));
}

divider.addEventListener("pointerdown", ({ pointerId }) => divider.setPointerCapture(pointerId));
divider.addEventListener("pointermove", ({ pointerId, clientX }) => {
  const box = stage.getBoundingClientRect();
  if (divider.hasPointerCapture(pointerId)) splitAt((100 * (clientX - box.left)) / box.width);
});
divider.addEventListener("click", (event) => event.stopPropagation());
divider.addEventListener("keydown", (event) => {
  const steps = { ArrowLeft: -KEY_STEP, ArrowDown: -KEY_STEP, ArrowRight: KEY_STEP, ArrowUp: KEY_STEP };
  const step = { ...steps, Home: -100, End: 100 }[event.key];
  if (!step) return;
  event.preventDefault();
  event.stopPropagation();
  splitAt(Number(divider.getAttribute("aria-valuenow")) + step);
});
