// The transcript, the buttons, the mouse and the keys.

const SHORTEST_VIEW = 0.05, WORDS_TO_A_PARAGRAPH = 80;

function show(start, span) {
  span = Math.min(Math.max(span, SHORTEST_VIEW), data.duration);
  view.start = clamp(start, 0, data.duration - span);
  view.end = view.start + span;
  redraw();
}

function zoom(factor, around) {
  const span = view.end - view.start, middle = selected && (selected.start + selected.end) / 2;
  around ??= middle > view.start && middle < view.end ? middle : view.start + span / 2;
  factor = Math.max(factor, SHORTEST_VIEW / span);
  show(around - (around - view.start) * factor, span * factor);
}

function select(item) {
  selected?.element?.classList.remove("selected");
  selected = item;
  item.element?.classList.add("selected");
  item.element?.scrollIntoView({ block: "nearest" });
  const times = `${clock(item.start, 3)} to ${clock(item.end, 3)}, ${Math.round(1000 * (item.end - item.start))} ms`;
  const confidence = data.scored && item.label ? `, confidence ${item.confidence.toFixed(2)}` : "";
  const about = item.kind === "unspoken" ? `not spoken, at ${clock(item.start, 2)}` : times + confidence;
  byId("selection").textContent = item.label ? `${item.label}: ${about}` : about;
  redraw();
}

function goTo(word) {
  const span = view.end - view.start, wanted = Math.max(span > 15 ? 6 : span, 1.5 * (word.end - word.start));
  if (wanted !== span || word.start < view.start || word.end > view.end) show((word.start + word.end - wanted) / 2, wanted);
  select(word);
}

// The next of some words after the selection, or the one before it, going round at the ends.
function step(among, back) {
  const place = selected?.index ?? words.findLastIndex(word => word.start < (selected ?? view).start) + 0.5;
  const word = back ? among.findLast(word => word.index < place) ?? among.at(-1) : among.find(word => word.index > place) ?? among[0];
  if (word) goTo(word);
  return word;
}

function hear(item) {
  if (item?.kind === "unspoken") play(Math.max(0, item.start - 0.5), Math.min(data.duration, item.end + 0.5));
  else if (item) play(item.start, Math.min(item.end, data.duration));
}

const togglePlay = () => playing ? stop() : play(selected?.start >= view.start && selected.start < view.end ? selected.start : view.start, data.duration);
const plain = text => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/’/g, "'").toLowerCase();

let paragraph = null;
words.forEach((word, index) => {
  const before = words[index - 1], turn = word.speaker !== before?.speaker;
  const room = WORDS_TO_A_PARAGRAPH - paragraph?.childElementCount;
  if (turn || (room < 0 && (word.start - before.end > 0.3 || room < -WORDS_TO_A_PARAGRAPH))) {
    paragraph = byId("transcript").appendChild(document.createElement("p"));
    if (turn && word.speaker) paragraph.appendChild(document.createElement("b")).textContent = word.speaker;
  }
  const element = Object.assign(document.createElement("span"), { textContent: word.label, className: word.kind });
  if (data.scored && word.confidence < data.doubtful + 0.15) element.style.background = colourOf(word);
  element.onclick = () => { goTo(word); hear(word); };
  Object.assign(word, { index, element, plain: plain(word.label) });
  paragraph.append(element, " ");
});

let matches = [];

function nextMatch(back) {
  const word = step(matches, back);
  byId("found").textContent = word ? `${matches.indexOf(word) + 1} of ${matches.length}` : byId("search").value.trim() && "none";
}

byId("search").oninput = () => {
  const parts = plain(byId("search").value).split(/\s+/).filter(Boolean);
  matches.forEach(word => word.element.classList.remove("match"));
  matches = words.filter(word => parts.length && parts.every((part, at) => words[word.index + at]?.plain.includes(part)));
  matches.forEach(word => word.element.classList.add("match"));
  if (matches.includes(selected)) byId("found").textContent = `${matches.indexOf(selected) + 1} of ${matches.length}`;
  else nextMatch(false);
};

const actions = {
  play: togglePlay,
  in: () => zoom(0.5),
  out: () => zoom(2),
  all: () => show(0, data.duration),
  doubt: event => hear(step(doubtful, event.shiftKey)),
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = event => { action(event); if (event.detail) byId(id).blur(); };

onkeydown = event => {
  if (event.ctrlKey || event.metaKey || event.altKey || (event.target.tagName === "BUTTON" && event.key === " ")) return;
  const keys = event.target === byId("search") ? { enter: () => nextMatch(event.shiftKey), escape: () => event.target.blur() } : {
    " ": actions.play, "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.all, n: actions.doubt,
    "/": () => byId("search").focus(),
    arrowleft: () => hear(step(words, true)),
    arrowright: () => hear(step(words, false)),
  };
  const action = keys[event.key.toLowerCase()];
  if (action) event.preventDefault();
  action?.(event);
};

const timeAt = event => view.start + (event.offsetX - GUTTER) / plotWidth() * (view.end - view.start);
let drag = null;

byId("main").onpointerdown = event => {
  drag = { x: event.offsetX, start: view.start, moved: false };
  event.target.setPointerCapture(event.pointerId);
};
byId("main").onpointermove = event => {
  if (!drag || !event.buttons) return;
  const span = view.end - view.start;
  drag.moved ||= Math.abs(event.offsetX - drag.x) > 4;
  if (drag.moved) show(drag.start - (event.offsetX - drag.x) / plotWidth() * span, span);
};
byId("main").onclick = event => {
  if (drag?.moved || event.offsetX < GUTTER) return;
  const row = Math.floor((event.offsetY - RULER - WAVE - SPECTRUM) / TIER), time = timeAt(event);
  const items = tiers[row]?.items ?? [], at = firstAfter(items, time);
  if (row < 0) select({ start: time, end: Math.min(time + 1, data.duration) });
  else select(items[at]?.start <= time ? items[at] : { start: items[at - 1]?.end ?? 0, end: items[at]?.start ?? data.duration });
  hear(selected);
};
byId("main").onwheel = event => {
  event.preventDefault();
  const span = view.end - view.start;
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) show(view.start + (event.deltaX || event.deltaY) / plotWidth() * span, span);
  else zoom(Math.exp(event.deltaY / 300), timeAt(event));
};
byId("overview").onpointerdown = byId("overview").onpointermove = event => {
  const span = view.end - view.start;
  if (event.buttons) show(event.offsetX / event.target.clientWidth * data.duration - span / 2, span);
};
onresize = redraw;

const spoken = words.filter(word => word.kind === "word").length.toLocaleString("en");
byId("summary").textContent = `${spoken} words in ${data.duration < 60 ? `${data.duration.toFixed(1)} s` : clock(data.duration, 0)}`
  + (data.scored ? `, ${doubtful.length.toLocaleString("en")} doubtful` : "");
byId("doubt").disabled = !doubtful.length;
if (data.scored) byId("scale").style.background = `linear-gradient(to right, ${data.shades.slice(30, 90)})`;
redraw();
