const byId = (id) => document.getElementById(id);
const stage = byId("stage");

// Locations across a candidate's picture: the place itself, and enough around it to know it by.
const CONTEXT = 5;
// Stretches of time that are spelled out for a candidate. Its bar shows them all.
const MOST_RUNS = 3;

function follow(id, show) {
  const control = byId(id);
  if (!control) return;
  control.addEventListener("input", () => show(control));
  show(control);
}

follow("doubts", ({ checked }) => (byId("doubt").hidden = !checked));
follow("split", ({ value }) => stage.style.setProperty("--split", `${value}%`));
follow("compare", ({ selectedIndex, value }) => {
  stage.querySelectorAll(".other").forEach((image, i) => (image.hidden = i !== selectedIndex));
  byId("compared").textContent = value;
});

// The layers hold a number for each location: its confidence, its winner, then each sample's label.
async function load() {
  const places = JSON.parse(byId("places").textContent);
  const packed = new Blob([Uint8Array.from(atob(places.layers), (byte) => byte.charCodeAt(0))]);
  const unpacked = new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
  const numbers = new Int16Array(await unpacked.arrayBuffer());
  const count = places.grid[0] * places.grid[1];
  const [confidence, chosen, ...labels] = Array.from({ length: numbers.length / count }, (_, i) =>
    numbers.subarray(i * count, (i + 1) * count),
  );
  const previews = await Promise.all(
    places.previews.map((src) => new Promise((done) => {
      const image = Object.assign(new Image(), { src, onload: () => done(image) });
    })),
  );
  return { ...places, confidence, chosen, labels, previews };
}

// Draws the mean of some samples around one location.
function paint(canvas, { block, factor, previews }, samples, row, column) {
  const pen = canvas.getContext("2d");
  const cell = canvas.width / CONTEXT;
  const margin = (CONTEXT - 1) / 2;
  const scale = (cell * factor) / block;
  samples.forEach((sample, drawn) => {
    const image = previews[sample];
    pen.globalAlpha = 1 / (drawn + 1);
    const corner = [(margin - column) * cell, (margin - row) * cell];
    pen.drawImage(image, ...corner, image.width * scale, image.height * scale);
  });
  Object.assign(pen, { globalAlpha: 1, strokeStyle: "#ffd60a", lineWidth: 2 });
  pen.strokeRect(margin * cell, margin * cell, cell, cell);
}

function when(samples, clocks) {
  const runs = [];
  for (const sample of samples) {
    if (runs.at(-1)?.[1] === sample - 1) runs.at(-1)[1] = sample;
    else runs.push([sample, sample]);
  }
  const spell = ([a, b]) => (a === b ? clocks[a] : `${clocks[a]} to ${clocks[b]}`);
  if (runs.length <= MOST_RUNS) return runs.map(spell).join(", ");
  return `on and off, ${spell([samples[0], samples.at(-1)])}`;
}

function candidate(places, samples, won, row, column) {
  const card = byId("candidate").content.firstElementChild.cloneNode(true);
  card.classList.toggle("chosen", won);
  card.querySelector("strong").textContent = `${samples.length} of ${places.labels.length} samples`;
  card.querySelector("p").textContent = when(samples, places.clocks);
  for (const sample of samples) {
    const mark = card.querySelector(".marks").appendChild(document.createElement("i"));
    mark.style.left = `${places.positions[sample]}%`;
  }
  paint(card.querySelector("canvas"), places, samples, row, column);
  return card;
}

function explore(places) {
  const { block, size, grid, confidence } = places;
  let row, column;

  function select(...place) {
    [row, column] = place.map((at, axis) => Math.min(Math.max(Math.floor(at), 0), grid[axis] - 1));
    const index = row * grid[1] + column;
    const winner = places.chosen[index];
    const members = new Map([[winner, []]]);
    places.labels.forEach((labels, sample) => {
      if (!members.has(labels[index])) members.set(labels[index], []);
      members.get(labels[index]).push(sample);
    });
    const others = members.get(-1)?.length;
    members.delete(-1);
    const ranked = [...members].sort(
      ([a, first], [b, second]) => (b === winner) - (a === winner) || second.length - first.length,
    );
    byId("candidates").replaceChildren(
      ...ranked.map(([label, samples]) => candidate(places, samples, label === winner, row, column)),
      others ? `${others} more matched none of these.` : "",
    );
    byId("where").textContent =
      `Row ${row * block}, column ${column * block}: confidence ${confidence[index]}%.`;
    const [height, width] = size.map((side) => (100 * block) / side);
    byId("marker").style.cssText =
      `top:${row * height}%;left:${column * width}%;height:${height}%;width:${width}%`;
  }

  stage.addEventListener("click", ({ clientX, clientY }) => {
    const box = stage.getBoundingClientRect();
    const shares = [(clientY - box.top) / box.height, (clientX - box.left) / box.width];
    select(...shares.map((share, axis) => (share * size[axis]) / block));
  });
  stage.addEventListener("keydown", (event) => {
    const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
    if (!steps[event.key]) return;
    event.preventDefault();
    select(row + steps[event.key][0], column + steps[event.key][1]);
  });
  const least = confidence.indexOf(confidence.reduce((a, b) => Math.min(a, b)));
  select(least / grid[1], least % grid[1]);
}

if (byId("places")) load().then(explore);
