// The transcript: whole turns in the order in which they begin, with the words in view marked, and searching.

const WORDS_TO_A_PARAGRAPH = 80, TURN_PAUSE = 1;
const wordTiers = ["words", "", "phones"].map(level => tiers.filter(tier => tier.level === level && tier.all.length)).find(own => own.length) ?? [];
const plain = text => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/’/g, "'").toLowerCase().match(/[\p{L}\p{N}]+('\p{L}+)*/gu) ?? [];

// Whether another speaker takes the floor in a pause: by speaking in a long one, or by starting and ending in a short one.
function takesFloor({ items }, start, end) {
  const first = firstAfter(items, start), last = firstAfter(items, end);
  if (!(items[first]?.start < end)) return false;
  const isAlone = items[first].start >= start && !(items[first - 1]?.end > start - TURN_PAUSE) && !(items[last]?.start < end + TURN_PAUSE);
  return end - start > TURN_PAUSE || isAlone;
}

function turnsOf(tier) {
  const turns = [], others = wordTiers.filter(other => other !== tier);
  tier.all.forEach((word, at) => {
    if (!at || others.some(other => takesFloor(other, tier.all[at - 1].end, word.start))) turns.push([]);
    turns.at(-1).push(word);
  });
  return turns;
}

const turns = wordTiers.flatMap(turnsOf).sort((a, b) => a[0].start - b[0].start), words = turns.flat();
const doubtful = words.filter(word => word.kind === "gap" || word.kind === "mismatched" || (data.scored && word.confidence < data.doubtful)).sort((a, b) => a.start - b.start);

for (const turn of turns) {
  let paragraph = null;
  turn.forEach((word, at) => {
    const room = WORDS_TO_A_PARAGRAPH - paragraph?.childElementCount;
    if (!at || (room < 0 && (word.start - turn[at - 1].end > 0.3 || room < -WORDS_TO_A_PARAGRAPH))) {
      paragraph = byId("transcript").appendChild(document.createElement("p"));
      if (!at && word.tier.speaker) paragraph.appendChild(document.createElement("b")).textContent = word.tier.speaker;
    }
    word.element = Object.assign(document.createElement("span"), { textContent: word.label, className: word.kind });
    if (shadeOf(word) < 100 * data.doubtful + 15) word.element.style.background = `rgb(${data.shades[shadeOf(word)]} / var(--shading))`;
    word.element.onclick = () => { goTo(word); hear(word); };
    paragraph.append(word.element, " ");
  });
}

function within(items, start, end) {
  const first = firstAfter(items, start), last = firstAfter(items, end);
  return items.slice(first, last + (items[last]?.start < end ? 1 : 0));
}

const marked = { seen: new Set(), heard: new Set(), match: new Set() };

function mark(name, chosen) {
  const before = marked[name], now = marked[name] = new Set(chosen);
  for (const word of before) if (!now.has(word)) word.element.classList.remove(name);
  for (const word of now) if (!before.has(word)) word.element.classList.add(name);
}

// Scrolls the transcript alone, and never the page.
function reveal(word) {
  const frame = byId("transcript"), outer = frame.getBoundingClientRect(), inner = word?.element?.getBoundingClientRect();
  if (inner && (inner.top < outer.top || inner.bottom > outer.bottom)) frame.scrollTop += inner.top - outer.top - Math.min(40, outer.height / 4);
}

let followed = "", settling = 0;

function followInTranscript(now) {
  const heard = now === null ? [] : wordTiers.flatMap(tier => within(tier.items, now, now + 1e-6));
  if (heard.some(word => !marked.heard.has(word))) reveal(heard[0]);
  mark("heard", heard);
  if (followed !== `${view.start} ${view.end}`) {
    followed = `${view.start} ${view.end}`;
    settling = 3;  // frames, in which the paragraphs that come into sight find their true heights
    mark("seen", wordTiers.flatMap(tier => [...within(tier.items, view.start, view.end), ...within(tier.marks, view.start, view.end)]));
  }
  if (!settling) return;
  const ahead = wordTiers.map(tier => tier.items[firstAfter(tier.items, view.start)] ?? tier.items.at(-1)).filter(Boolean);
  reveal(marked.seen.has(selected) ? selected : ahead.sort((a, b) => (b.end > view.start) - (a.end > view.start) || a.start - b.start)[0]);
  if (--settling) redraw();
}

// The first word of each place where one speaker says a phrase. A last `*` stands for any ending.
function search(phrase) {
  const parts = plain(phrase), isOpen = phrase.trim().endsWith("*"), found = [];
  for (const tier of parts.length ? wordTiers : []) {
    tier.said ??= tier.all.flatMap(word => plain(word.label).map(text => ({ text, word })));
    const fits = (text, at) => isOpen && at === parts.length - 1 ? text?.startsWith(parts[at]) : text === parts[at];
    tier.said.forEach((_, first) => {
      if (parts.every((_, at) => fits(tier.said[first + at]?.text, at))) found.push(tier.said.slice(first, first + parts.length).map(own => own.word));
    });
  }
  mark("match", found.flat());
  return [...new Set(found.map(own => own[0]))].sort((a, b) => a.start - b.start);
}
