// The selection, the buttons, the mouse and the keys.

const SHORTEST_VIEW = 0.05, REACH = 5;  // seconds; and pixels within which a boundary can be grabbed
const isInView = item => item && item.end >= view.start && item.start <= view.end;
let matches = [];

function show(start, span = view.end - view.start) {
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
  byId("label").blur();
  selected?.element?.classList.remove("selected");
  selected = item;
  item.element?.classList.add("selected");
  reveal(item);
  describeSelection();
  redraw();
}

function describeSelection() {
  const rank = among => among.includes(selected) ? `${among.indexOf(selected) + 1} of ${among.length.toLocaleString("en")}` : "";
  byId("doubts").textContent = rank(doubtful);
  byId("found").textContent = rank(matches) || (byId("search").value.trim() && (matches.length ? `${matches.length} found` : "none"));
  if (!selected) return;
  const { label, start, end, confidence, kind } = selected;
  const times = `${clock(start, 3)} to ${clock(end, 3)}, ${Math.round(1000 * (end - start))} ms`;
  const about = kind === "unspoken" ? `not spoken, at ${clock(start, 2)}` : times + (data.scored && kind ? `, confidence ${confidence.toFixed(2)}` : "");
  byId("selection").textContent = label ? `${label}: ${about}${kind === "mismatched" ? "; another word seems to be said" : ""}` : about;
  Object.assign(byId("label"), { hidden: !isInterval(selected), value: label ?? "" });
}

function goTo(item) {
  const span = view.end - view.start, wanted = Math.max(span > 15 ? 6 : span, item.end - item.start > span ? 1.5 * (item.end - item.start) : 0);
  if (wanted !== span || item.start < view.start || item.end > view.end) show((item.start + item.end - wanted) / 2, wanted);
  select(item);
}

// The next of some items or the one before: from the selection, or from the view once that has left the selection behind.
function step(among, back) {
  const isFrom = isInView(selected), at = isFrom ? among.indexOf(selected) : -1, time = isFrom ? selected.start : back ? view.end : view.start;
  const found = at >= 0 ? among[at + (back ? -1 : 1)] : back ? among.findLast(item => item.start < time) : among.find(item => item.start >= time);
  const item = found ?? among.at(back ? -1 : 0);
  if (item) goTo(item);
  return item;
}

const stepInTier = back => hear(step(selected?.tier && !wordTiers.includes(selected.tier) ? selected.tier.all : words, back));

function stepToTier(down) {
  const filled = tiers.filter(tier => tier.items.length), from = isInView(selected) ? selected : null;
  const tier = from?.tier ? filled[filled.indexOf(from.tier) + (down ? 1 : -1)] : selected?.tier ?? filled[0];
  if (!tier) return;
  const item = tier.items[firstAfter(tier.items, (from ?? view).start + TOUCHING)] ?? tier.items.at(-1);
  goTo(item);
  hear(item);
}

function hear(item) {
  if (item?.kind === "unspoken") play(Math.max(0, item.start - 0.5), Math.min(data.duration, item.end + 0.5));
  else if (item) play(item.start, Math.min(item.end, data.duration));
}

const playFrom = () => selected?.start >= view.start && selected.start < view.end ? selected.start : view.start;

byId("search").oninput = () => {
  matches = search(byId("search").value);
  if (!matches.includes(selected)) step(matches, false);
  describeSelection();
};
byId("label").onchange = () => relabel(selected, byId("label").value.trim());

const actions = {
  play: () => playing ? stop() : play(playFrom(), view.end),
  on: () => playing?.follows ? stop() : play(playFrom(), data.duration, true),
  in: () => zoom(0.5),
  out: () => zoom(2),
  all: () => show(0, data.duration),
  doubt: event => hear(step(doubtful, event.shiftKey)),
  undo,
  save,
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = event => { action(event); if (event.detail) byId(id).blur(); };

function keysFor({ target, shiftKey, ctrlKey, metaKey }) {
  const seconds = shiftKey ? 0.001 : 0.005, pan = sign => show(view.start + sign * (view.end - view.start) / 4), leave = () => target.blur();
  if (ctrlKey || metaKey) return target.tagName === "INPUT" ? { s: () => { leave(); save(); } } : { s: save, z: undo };
  if (target === byId("search")) return { enter: () => step(matches, shiftKey), escape: leave };
  if (target === byId("label")) return { enter: leave, escape: () => { describeSelection(); leave(); } };
  const unlessOnControl = target.matches("button, a, summary") ? {} : { " ": actions.play, enter: () => { byId("label").focus(); byId("label").select(); } };
  return {
    ...unlessOnControl,
    "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.all, n: actions.doubt, p: actions.on,
    r: () => hear(selected),
    "/": () => { byId("search").focus(); byId("search").select(); },
    "?": () => byId("keys").toggleAttribute("open"),
    arrowleft: () => shiftKey ? pan(-1) : stepInTier(true),
    arrowright: () => shiftKey ? pan(1) : stepInTier(false),
    arrowup: () => stepToTier(false),
    arrowdown: () => stepToTier(true),
    home: () => show(0),
    end: () => show(data.duration),
    a: () => nudge("start", -seconds), s: () => nudge("start", seconds), d: () => nudge("end", -seconds), f: () => nudge("end", seconds),
    j: () => byId("next")?.click(), k: () => byId("previous")?.click(), i: () => byId("index")?.click(),
  };
}

onkeydown = event => {
  const action = !event.altKey && keysFor(event)[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action(event);
};

const timeAt = event => view.start + (event.offsetX - GUTTER) / plotWidth() * (view.end - view.start);
const tierAt = event => tiers.find(tier => event.offsetY >= tier.y && event.offsetY < tier.y + TIER);

// The boundary under the pointer: in a tier, or the selection's where it crosses the sound. An interval's middle is for clicking.
function boundaryUnder(event) {
  const tier = tierAt(event), time = timeAt(event), reach = REACH / plotWidth() * (view.end - view.start);
  const near = event.offsetX < GUTTER - REACH ? [] : tier ? within(tier.items, time - reach, time + reach) : isInterval(selected) ? [selected] : [];
  const edges = near.flatMap(item => [item.start, item.end].map(edge => ({ item, edge, distance: Math.abs(edge - time) })))
    .filter(({ item, distance }) => distance <= reach && item.end - item.start > reach).sort((a, b) => a.distance - b.distance);
  return edges[0] && boundaryAt(edges[0].item.tier, edges[0].edge);
}

let drag = null;

byId("main").onpointerdown = event => {
  if (event.button) return;
  grabbed = boundaryUnder(event);
  drag = { x: event.offsetX, start: view.start, time: grabbed?.time, moved: false };
  event.target.setPointerCapture(event.pointerId);
};
byId("main").onpointermove = event => {
  if (!drag || !event.buttons) {
    event.target.style.cursor = boundaryUnder(event) ? "col-resize" : "";
    return;
  }
  const seconds = (event.offsetX - drag.x) / plotWidth() * (view.end - view.start);
  drag.moved ||= Math.abs(event.offsetX - drag.x) > (grabbed ? 1 : 4);
  if (drag.moved && grabbed) moveBoundary(grabbed, drag.time + seconds);
  else if (drag.moved) show(drag.start - seconds);
};
byId("main").onlostpointercapture = () => { grabbed = null; redraw(); };
byId("main").onclick = event => {
  if (drag?.moved || event.offsetX < GUTTER) return;
  const items = tierAt(event)?.items, time = timeAt(event), at = items && firstAfter(items, time);
  if (!items) select({ start: time, end: Math.min(time + 1, data.duration) });
  else select(items[at]?.start <= time ? items[at] : { start: items[at - 1]?.end ?? 0, end: items[at]?.start ?? data.duration });
  hear(selected);
};
byId("main").onwheel = event => {
  event.preventDefault();
  const span = view.end - view.start;
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) show(view.start + (event.deltaX || event.deltaY) / plotWidth() * span);
  else zoom(Math.exp(event.deltaY / 300), timeAt(event));
};
byId("overview").onpointerdown = byId("overview").onpointermove = event => {
  if (event.buttons) show(event.offsetX / event.target.clientWidth * data.duration - (view.end - view.start) / 2);
};
byId("keys").ontoggle = () => byId("keys").scrollIntoView({ block: "nearest" });
new ResizeObserver(redraw).observe(byId("screen"));
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  readTheme();
  [sound.key, outline] = ["", null];
  redraw();
};

const spoken = words.filter(word => word.kind === "word" || word.kind === "mismatched").length.toLocaleString("en");
byId("summary").textContent = `${spoken} words in ${data.duration < 60 ? `${data.duration.toFixed(1)} s` : clock(data.duration, 0)}`
  + (data.scored || doubtful.length ? `, ${doubtful.length.toLocaleString("en")} doubtful` : "");
byId("doubt").disabled = !doubtful.length;
byId("save").disabled = !tiers.length;
if (data.scored) byId("scale").style.background = `linear-gradient(to right, ${data.shades.slice(30, 90).map(shade => `rgb(${shade})`)})`;
readTheme();
redraw();
