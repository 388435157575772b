const find = document.getElementById("find");
const none = document.getElementById("none");
const counts = document.querySelectorAll("header button");
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const levelWords = new Map([...counts].map((count) => [count.value, count.textContent.replace(/\d/g, "")]));
const cards = [...document.querySelectorAll("article")].map((card) => {
  const [name, status] = ["h2", ".badge"].map((part) => card.querySelector(part).textContent);
  return { card, words: plain(`${name} ${status} ${levelWords.get(card.dataset.level) ?? ""}`) };
});
let level = "";

function filter() {
  const wanted = plain(find.value).split(/\s+/);
  for (const { card, words } of cards) {
    const fits = (!level || card.dataset.level === level) && wanted.every((word) => words.includes(word));
    card.hidden = !fits;
  }
  for (const count of counts) count.setAttribute("aria-pressed", count.value === level);
  none.hidden = !cards.length || cards.some(({ card }) => !card.hidden);
}

// The filter is kept in the address, so that it survives Back and can be sent to someone.
function choose(text, chosen) {
  if (find.value !== text) find.value = text;
  level = chosen;
  const asked = new URLSearchParams(Object.entries({ find: text, level }).filter(([, value]) => value));
  history.replaceState(null, "", `#${asked}`);
  filter();
}

function restore() {
  const asked = new URLSearchParams(location.hash.slice(1));
  [find.value, level] = [asked.get("find") ?? "", asked.get("level") ?? ""];
  filter();
}

find.addEventListener("input", () => choose(find.value, level));
none.querySelector("button").addEventListener("click", () => choose("", ""));
for (const count of counts)
  count.addEventListener("click", () => choose(find.value, level === count.value ? "" : count.value));
// A bar opens the camera's page at its own day.
document.addEventListener("click", ({ target }) => {
  const link = target.closest(".history[href]");
  if (link) link.hash = target.title && `day=${target.title.slice(0, 10)}`;
});
addEventListener("hashchange", restore);
restore();
