function follow(id, show) {
  const control = byId(id);
  control.addEventListener("input", () => show(control));
  addEventListener("pageshow", () => setTimeout(show, 0, control));
}

follow("doubts", ({ checked }) => (byId("doubt").hidden = !checked));
follow("compare", ({ selectedIndex, value }) => {
  stage.querySelectorAll(".other").forEach((image, i) => (image.hidden = i !== selectedIndex));
  byId("compared").textContent = value;
});

for (const button of document.querySelectorAll("#states button")) {
  button.addEventListener("click", () => {
    byId("enlarged").replaceChildren(button.firstChild.cloneNode());
    byId("enlarged").showModal();
  });
}
byId("enlarged")?.addEventListener("click", () => byId("enlarged").close());
