const { days, latest, changes } = JSON.parse(byId("data").textContent);
const controls = { day: byId("day"), light: byId("light"), other: byId("other") };
const strip = document.querySelector(".days");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const percent = (share, digits) => (share === null ? "–" : `${(100 * share).toFixed(digits)}%`);

// Shows the first of `sources` that still exists. A day may have been deleted but for its preview.
function load(image, sources, tell, attempt = 0) {
  const source = sources[attempt];
  image.hidden = !source;
  image.classList.toggle("preview", attempt > 0);
  image.onerror = () => load(image, sources, tell, attempt + 1);
  if (source) image.src = source;
  else image.removeAttribute("src");
  tell(source ? (attempt ? " (only a preview is left)" : "") : " (no picture)", source);
}

// Whether a change is there to be seen on a date. One that was never accepted has ended.
const holds = (change, date) =>
  date >= change.first_seen && (change.accepted || change.pending || date <= change.last_seen);

// The changes that are new on a date, or that tell it from another.
const between = (date, other) =>
  changes.filter((change) =>
    (change.first_seen <= date && date <= change.last_seen) ||
    (other && holds(change, date) !== holds(change, other)));

function box({ box: [top, left, bottom, right], size: [rows, columns], kind, first_seen }) {
  const frame = make("div", { className: top > rows / 10 ? "low" : "" });
  const shares = { top: top / rows, left: left / columns, height: (bottom - top) / rows, width: (right - left) / columns };
  for (const [side, share] of Object.entries(shares)) frame.style[side] = percent(share, 2);
  const label = frame.appendChild(make("span", { textContent: `${kind} ${first_seen.slice(5)}` }));
  label.style[left > columns / 2 ? "right" : "left"] = 0;
  return frame;
}

function showFacts(day, marked) {
  const facts = byId("facts");
  facts.className = `card ${day.level}`;
  facts.querySelector("h2").textContent = day.date;
  const lasting = day.level !== "ok" && day.since;
  facts.querySelector(".badge").textContent = lasting ? `${day.status} since ${day.since}` : day.status;
  const [confidence, change] = facts.querySelectorAll("dd");
  [confidence.textContent, change.textContent] = [percent(day.confidence, 0), percent(day.change, 1)];
  const events = marked.map(({ kind, first_seen, accepted, pending, days }) =>
    `something ${kind} on ${first_seen}` +
    (accepted || pending ? "" : `, for ${days} day${days > 1 ? "s" : ""}`));
  facts.querySelector("ul").replaceChildren(
    ...[...day.notes, ...events].map((textContent) => make("li", { textContent })),
  );
}

function show() {
  const [at, light, asked] = [controls.day.selectedIndex, controls.light.value, controls.other.value];
  const day = days[at];
  const before = days.slice(0, at).findLast(({ pictures }) => pictures[light]);
  const other = asked === "before" ? before : days.find(({ date }) => date === asked);
  const name = (date) => (light === "night" ? `${date} by night` : date);
  load(byId("shown"), day.pictures[light] ?? [], (remark, source) => {
    byId("right").textContent = name(day.date) + remark;
    byId("missing").hidden = Boolean(source);
    if (source) byId("right").href = source;
    else byId("right").removeAttribute("href");
  });
  const sources = asked === "latest" ? [latest[light]] : (other?.pictures[light] ?? []);
  const title = name(asked === "latest" ? "the latest picture" : (other?.date ?? "the day before"));
  load(byId("compared"), sources, (remark, source) => {
    byId("left").textContent = asked && title + remark;
    divider.hidden = !source;
  });

  // Only the pictures by day give changes.
  const marked = light === "day" && day.pictures.day ? between(day.date, (other ?? before)?.date) : [];
  byId("boxes").replaceChildren(...marked.map(box));
  showFacts(day, marked);
  [byId("previous").disabled, byId("next").disabled] = [at === 0, at === days.length - 1];
  [...strip.children].forEach((bar, index) => bar.setAttribute("aria-current", index === at));
  strip.scrollLeft = strip.children[at].offsetLeft - strip.clientWidth / 2;
}

// What is shown is kept in the address, so that it can be sent to someone.
function choose(at = controls.day.selectedIndex) {
  controls.day.selectedIndex = Math.min(Math.max(at, 0), days.length - 1);
  const asked = Object.entries(controls).map(([key, { value }]) => [key, value]);
  history.replaceState(null, "", `#${new URLSearchParams(asked.filter(([, value]) => value))}`);
  show();
}

function restore() {
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const [key, control] of Object.entries(controls)) {
    control.value = asked.get(key);
    if (control.selectedIndex < 0) control.selectedIndex = key === "day" ? days.length - 1 : 0;
  }
  show();
}

days.forEach(({ date, status, level, confidence, change }, index) => {
  controls.day.add(new Option(date));
  controls.other.add(new Option(date));
  const bar = make("button", { className: level, title: `${date}: ${status}`, onclick: () => choose(index) });
  bar.append(make("i"), date.slice(5));
  bar.classList.toggle("changed", change > 0);
  if (confidence !== null) bar.style.setProperty("--bar", percent(confidence, 0));
  strip.append(bar);
});
for (const control of Object.values(controls)) control.addEventListener("input", () => choose());
const step = (by) => choose(controls.day.selectedIndex + by);
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && !target.matches("select") && !altKey && !metaKey) step(by);
});
byId("shown").addEventListener("load", ({ target }) =>
  stage.parentElement.style.setProperty("--aspect", target.naturalWidth / target.naturalHeight));
addEventListener("hashchange", () => {
  restore();
  stage.parentElement.scrollIntoView({ block: "nearest" });
});
restore();
