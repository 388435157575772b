// A candidate's picture shows this many locations across, and at least this share of the frame's
// longer side: enough to know the place by, however small a location is.
const CONTEXT = 5;
const LEAST_CONTEXT = 1 / 6;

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
  const copies = {};
  await Promise.all(
    Object.entries(places.copies).map(([sample, src]) => new Promise((onload) => {
      copies[sample] = Object.assign(new Image(), { src, onload });
    })),
  );
  return { ...places, confidence, chosen, labels, copies };
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

// Splits rising sample numbers where one is missing, and returns the longest stretch first.
function stretches(members) {
  const ranks = members.map((sample, rank) => [sample, sample - rank]);
  const groups = [...groupBy(ranks, ([, lag]) => lag).values()];
  return groups.map((group) => group.map(([sample]) => sample)).sort((a, b) => b.length - a.length);
}

// Draws the surroundings of one location, from the sample that is nearest to `middle`.
function paint(canvas, { block, size, copies, samples }, members, middle, corner) {
  const pen = canvas.getContext("2d");
  const [shown] = members
    .filter((sample) => copies[sample])
    .sort((a, b) => samples[b].main - samples[a].main || Math.abs(a - middle) - Math.abs(b - middle));
  if (shown === undefined) {
    Object.assign(pen, { font: "24px sans-serif", textAlign: "center", fillStyle: "gray" });
    return pen.fillText("no picture kept", canvas.width / 2, canvas.height / 2);
  }
  const wanted = Math.max(CONTEXT * block, LEAST_CONTEXT * Math.max(...size));
  const side = Math.min(wanted, ...size);
  const scale = canvas.width / side;
  const [top, left] = corner.map((at, axis) =>
    Math.min(Math.max(at + (block - side) / 2, 0), size[axis] - side),
  );
  pen.drawImage(copies[shown], -left * scale, -top * scale, size[1] * scale, size[0] * scale);
  Object.assign(pen, { strokeStyle: "#ffd60a", lineWidth: 3 });
  const [row, column] = [(corner[0] - top) * scale, (corner[1] - left) * scale];
  pen.strokeRect(column - 2, row - 2, block * scale + 4, block * scale + 4);
}

function candidate(places, members, won, corner) {
  const card = byId("candidate").content.firstElementChild.cloneNode(true);
  const [longest, ...others] = stretches(members);
  const [first, last] = [longest[0], longest.at(-1)].map((sample) => places.samples[sample]);
  const when = first === last ? `at ${first.time}` : `from ${first.time} to ${last.time}`;
  card.classList.toggle("chosen", won);
  card.querySelector("strong").textContent = `${members.length} of ${places.samples.length} samples`;
  card.querySelector("p").textContent = others.length
    ? `Seen in ${others.length + 1} stretches, the ${first === last ? "first" : "longest"} ${when}`
    : `Seen ${when}`;
  for (const position of new Set(members.map((sample) => places.samples[sample].position)))
    card.querySelector(".marks").appendChild(document.createElement("i")).style.left = `${position}%`;

  const options = card.querySelector("code");
  options.textContent = `--start ${first.bounds[0]} --end ${last.bounds[1]}`;
  card.querySelector("button").addEventListener("click", ({ target }) => {
    // Unlike navigator.clipboard, this also works on a page that is served without TLS.
    getSelection().selectAllChildren(options);
    if (document.execCommand("copy")) target.textContent = "Copied";
  });
  paint(card.querySelector("canvas"), places, members, longest[longest.length >> 1], corner);
  return card;
}

function explore(places) {
  const { block, pitch, size, grid, confidence, samples } = places;
  let row, column;

  function select(...place) {
    [row, column] = place.map((at, axis) => Math.min(Math.max(Math.floor(at), 0), grid[axis] - 1));
    const index = row * grid[1] + column;
    const corner = [row * pitch, column * pitch];
    const winner = places.chosen[index];
    const groups = groupBy(samples.keys(), (sample) => places.labels[sample][index]);
    const rest = groupBy(groups.get(-1) ?? [], (sample) => samples[sample].reason);
    groups.delete(-1);
    const ranked = [...groups].sort(
      ([a, first], [b, second]) => (b === winner) - (a === winner) || second.length - first.length,
    );
    byId("candidates").replaceChildren(
      ...ranked.map(([label, members]) => candidate(places, members, label === winner, corner)),
    );
    byId("rest").replaceChildren(
      ...[...rest].map(([reason, { length }]) => Object.assign(document.createElement("li"), {
        textContent: `${reason}: ${length} sample${length > 1 ? "s" : ""}`,
      })),
    );
    byId("where").textContent =
      `Row ${corner[0]}, column ${corner[1]}: confidence ${confidence[index]}%.`;
    const [height, width] = size.map((side) => (100 * block) / side);
    const [top, left] = corner.map((at, axis) => (100 * (at + block / 2)) / size[axis]);
    byId("marker").style.cssText = `top:${top}%;left:${left}%;height:${height}%;width:${width}%`;
  }

  stage.addEventListener("click", ({ clientX, clientY }) => {
    const box = stage.getBoundingClientRect();
    const shares = [(clientY - box.top) / box.height, (clientX - box.left) / box.width];
    select(...shares.map((share, axis) => (share * size[axis] + (pitch - block) / 2) / pitch));
    // On a phone the answer is beneath the picture, and may be off the screen.
    const answer = byId("candidates").firstElementChild?.getBoundingClientRect();
    if (answer?.top > box.bottom && answer.bottom > innerHeight) stage.parentElement.scrollIntoView();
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

load().then(explore);
