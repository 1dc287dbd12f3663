// Moving boundaries, changing labels, and saving the result as a TextGrid.

const SHORTEST = 0.002, TOUCHING = 1e-4;  // seconds
const changes = [];  // for each change, the [item, field, value before] that undo it
let saved = null;  // the last change that was saved

// The edges of a speaker's words and phones that lie at one time, and how far they can move together.
function boundaryAt(tier, time) {
  const edges = [];
  let low = 0, high = data.duration;
  for (const { items } of tiers.filter(other => other === tier || (other.speaker === tier.speaker && other.level && tier.level))) {
    const at = firstAfter(items, time + TOUCHING), before = items[at - 1], after = items[at];
    const ends = before?.end > time - TOUCHING, starts = Math.abs(after?.start - time) < TOUCHING;
    if (ends) edges.push([before, "end"]);
    if (starts) edges.push([after, "start"]);
    if (after?.start < time && !starts) [low, high] = [Math.max(low, after.start + SHORTEST), Math.min(high, after.end - SHORTEST)];
    else if (ends || starts) {
      low = Math.max(low, ends ? before.start + SHORTEST : before?.end ?? 0);
      high = Math.min(high, starts ? after.end - SHORTEST : after?.start ?? high);
    }
  }
  return { edges, time, low: Math.min(low, time), high: Math.max(high, time) };
}

function moveBoundary(boundary, time) {
  time = clamp(Math.round(time * 1e5) / 1e5, boundary.low, boundary.high);
  if (time === boundary.time) return;
  if (!boundary.change) changes.push(boundary.change = boundary.edges.map(([item, side]) => [item, side, item[side]]));
  for (const [item, side] of boundary.edges) item[side] = boundary.time = time;
  changed();
}

const isInterval = item => item?.tier && item.kind !== "unspoken";

function nudge(side, seconds) {
  if (!isInterval(selected)) return;
  const boundary = boundaryAt(selected.tier, selected[side]);
  if (!boundary.edges.some(([item]) => item === selected)) boundary.edges.push([selected, side]);  // it overlaps a neighbour
  moveBoundary(boundary, selected[side] + seconds);
}

function relabel(item, label) {
  if (label === item.label) return;
  changes.push([[item, "label", item.label]]);
  item.label = label;
  changed(item);
}

function undo() {
  const change = changes.pop();
  for (const [item, field, value] of change ?? []) item[field] = value;
  if (change) changed(change[0][0]);
}

const isSaved = () => (changes.at(-1) ?? null) === saved;

function changed(item) {
  if (item?.element) [item.element.textContent, item.tier.said] = [item.label, null];
  byId("undo").disabled = !changes.length;
  byId("edits").textContent = !isSaved() ? "Not saved" : saved ? `Saved as ${data.savedAs}` : "";
  describeSelection();
  redraw();
}

function textGrid() {
  const quoted = text => `"${text.replaceAll('"', '""')}"`, span = (start, end) => [`xmin = ${start}`, `xmax = ${end}`];
  const indented = lines => lines.map(line => `    ${line}`);
  const blocks = tiers.flatMap((tier, row) => {
    const intervals = [];
    let time = 0;
    for (const { label, start, end } of [...tier.items, { label: "", start: data.duration, end: data.duration }])
      for (const [text, edge] of [["", start], [label, end]]) {
        const until = edge > data.duration - 1e-5 ? data.duration : edge;
        if (until - time > 1e-6) intervals.push([...span(time, time = until), `text = ${quoted(text)}`]);
      }
    const listed = intervals.flatMap((lines, at) => [`intervals [${at + 1}]:`, ...indented(lines)]);
    const head = ['class = "IntervalTier"', `name = ${quoted(tier.name)}`, ...span(0, data.duration), `intervals: size = ${intervals.length}`];
    return [`item [${row + 1}]:`, ...indented([...head, ...listed])];
  });
  const head = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", ...span(0, data.duration), "tiers? <exists>", `size = ${tiers.length}`, "item []:"];
  return [...head, ...indented(blocks), ""].join("\n");
}

function save() {
  if (!tiers.length) return;
  const href = URL.createObjectURL(new Blob([textGrid()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: data.savedAs }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  saved = changes.at(-1) ?? null;
  changed();
}

onbeforeunload = event => { if (!isSaved()) event.preventDefault(); };
