// The two canvases. Only what is in view is drawn, so an hour costs no more than a minute.

const RULER = 22, WAVE = 96, SPECTRUM = 200, TIER = 32, NAME = 20, OVERVIEW = 36, GUTTER = 64;
const DETAILED = 60;  // the most seconds with a spectrogram
const DARKEST = data.level + 27, RANGE = 54;  // its decibels: one scale for the recording, whatever is in view
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const byId = id => document.getElementById(id);
const shadeOf = item => item.kind === "gap" ? 0 : data.scored ? Math.round(100 * clamp(item.confidence, 0, 1)) : 100;

let INK, SOFT, LINE, BLUE, ORANGE, CARD, SHADING;

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  [INK, SOFT, LINE, BLUE, ORANGE, CARD, SHADING] = ["ink", "soft", "edge", "blue", "orange", "card", "shading"].map(name => style.getPropertyValue(`--${name}`));
}

// A tier's `items` have a length, and its `marks` are the words that nobody says. A speaker's name has a line of its own.
let bottom = RULER + WAVE + SPECTRUM;
const tiers = data.tiers.map(([name, speaker, level, rows], at) => {
  const isNamed = speaker && speaker !== data.tiers[at - 1]?.[1], tier = { name, speaker, level, isNamed, y: bottom + (isNamed ? NAME : 0) };
  const all = rows.map(([label, start, end, confidence, kind]) => ({ label, start, end, confidence, kind, tier }));
  bottom = tier.y + TIER;
  return Object.assign(tier, { all, items: all.filter(item => item.kind !== "unspoken"), marks: all.filter(item => item.kind === "unspoken") });
});

const view = { start: 0, end: Math.min(data.duration, 8) };
let selected = null, scheduled = false, sound = { key: "" }, outline = null, grabbed = null;

const plotWidth = () => Math.max(1, byId("main").clientWidth - GUTTER);
const xOf = (time, width) => (time - view.start) / (view.end - view.start) * width;

function clock(time, decimals) {
  const [whole, fraction] = time.toFixed(decimals).split("."), two = number => String(number).padStart(2, 0);
  const text = whole < 60 ? whole : whole < 3600 ? `${Math.floor(whole / 60)}:${two(whole % 60)}`
    : `${Math.floor(whole / 3600)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
  return fraction ? `${text}.${fraction}` : text;
}

// The index of the first item that ends after a time.
function firstAfter(items, time) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].end > time) high = middle; else low = middle + 1;
  }
  return low;
}

function redraw() {
  if (!scheduled) requestAnimationFrame(draw);
  scheduled = true;
}

function prepared(canvas, width, height) {
  const [across, down] = [width, height].map(size => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", textAlign: "center" });
}

function box(pen, colour, ...rectangle) {
  pen.fillStyle = colour;
  pen.fillRect(...rectangle);
}

function write(pen, colour, ...text) {
  pen.fillStyle = colour;
  pen.fillText(...text);
}

function draw() {
  scheduled = false;
  const now = playhead(), span = view.end - view.start;
  if (playing?.follows && now > view.end) show(now, span);
  const width = plotWidth(), top = RULER + WAVE + SPECTRUM, height = bottom;
  const pen = prepared(byId("main"), width + GUTTER, height);
  pen.translate(GUTTER, 0);
  drawRuler(pen, width);
  pen.drawImage(soundPicture(width), 0, RULER, width, WAVE + SPECTRUM);
  for (const tier of tiers) drawTier(pen, tier, width);
  if (selected) {
    const left = xOf(selected.start, width), right = xOf(selected.end, width);
    box(pen, `${BLUE}18`, left, RULER, right - left, height);
    for (const x of [left, right]) box(pen, BLUE, x - 0.75, RULER, 1.5, height);
    if (selected.tier) for (const y of [0, TIER - 3]) box(pen, BLUE, left, selected.tier.y + y, right - left, 3);
  }
  if (grabbed) box(pen, ORANGE, xOf(grabbed.time, width) - 0.75, RULER, 1.5, height);
  if (now !== null) {
    box(pen, ORANGE, xOf(now, width) - 1, 0, 2, height);
    redraw();
  }
  box(pen, CARD, -GUTTER, 0, GUTTER, height);
  box(pen, LINE, -1, 0, 1, height);
  pen.textAlign = "right";
  for (const kHz of [2, 4, 6]) write(pen, SOFT, `${kHz} kHz`, -8, top - SPECTRUM * kHz * 2000 / data.rate);
  for (const tier of tiers) write(pen, SOFT, tier.level, -8, tier.y + TIER / 2);
  pen.textAlign = "left";
  for (const tier of tiers.filter(tier => tier.isNamed)) {
    box(pen, CARD, -GUTTER, tier.y - NAME, width + GUTTER, NAME);
    box(pen, LINE, -GUTTER, tier.y - NAME, width + GUTTER, 1);
    write(pen, INK, tier.speaker, 8 - GUTTER, tier.y - NAME / 2 + 1, width + GUTTER - 16);
  }
  followInTranscript(now);
  drawOverview(width + GUTTER);
  byId("range").textContent = `${clock(view.start, 2)} to ${clock(view.end, 2)}`;
}

function drawRuler(pen, width) {
  const steps = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800];
  const step = steps.find(step => xOf(view.start + step, width) > 70) ?? 3600;
  pen.textAlign = "left";
  for (let tick = Math.ceil(view.start / step); tick * step < view.end; tick++) {
    box(pen, LINE, xOf(tick * step, width), 6, 1, RULER - 6);
    write(pen, SOFT, clock(tick * step, Math.max(0, Math.ceil(-Math.log10(step)))), xOf(tick * step, width) + 4, 12);
  }
  box(pen, LINE, 0, RULER - 1, width, 1);
  pen.textAlign = "center";
}

// The waveform and spectrogram, kept until the view changes.
function soundPicture(width) {
  const key = `${view.start} ${view.end} ${width}`;
  if (sound.key === key) return sound.canvas;
  const canvas = sound.canvas ?? document.createElement("canvas"), pen = prepared(canvas, width, WAVE + SPECTRUM);
  const detailed = view.end - view.start <= DETAILED, samples = detailed && samplesOf(view.start, view.end);
  sound = { key: samples || !detailed ? key : "", canvas };
  if (!samples) {
    drawOutline(pen, view.start, view.end, width, WAVE);
    if (!detailed) write(pen, SOFT, "Zoom in to see the spectrogram", width / 2, WAVE + SPECTRUM / 2);
    return canvas;
  }
  const scale = 0.47 * WAVE / data.loudest;
  for (let x = 0; x < width; x++) {
    let low = 1, high = -1;
    for (let at = Math.floor(x / width * samples.length); at <= Math.min((x + 1) / width * samples.length, samples.length - 1); at++) {
      low = Math.min(low, samples[at]);
      high = Math.max(high, samples[at]);
    }
    [low, high] = [low, high].map(value => clamp(value, -data.loudest, data.loudest));
    box(pen, BLUE, x, WAVE / 2 - high * scale - 0.5, 1, (high - low) * scale + 1);
  }
  const levels = spectrogram(samples, width), bins = SIZE / 2, image = new ImageData(width, bins);
  levels.forEach((level, at) => {
    const pixel = (bins - 1 - at % bins) * width + Math.floor(at / bins);
    image.data[4 * pixel + 3] = 255 * clamp(1 + (level - DARKEST) / RANGE, 0, 1) ** 1.2;
  });
  const scratch = Object.assign(document.createElement("canvas"), { width, height: bins });
  const inker = scratch.getContext("2d");
  inker.putImageData(image, 0, 0);
  inker.globalCompositeOperation = "source-in";
  box(inker, INK, 0, 0, width, bins);
  pen.drawImage(scratch, 0, WAVE, width, SPECTRUM);
  return canvas;
}

function drawOutline(pen, start, end, width, height, colour = BLUE) {
  const indexAt = x => Math.floor((start + (end - start) * x / width) * data.rate / data.peakStep);
  for (let x = 0; x < width; x++) {
    let peak = 0;
    for (let at = indexAt(x), last = Math.min(indexAt(x + 1), peaks.length - 1); at <= last; at++) peak = Math.max(peak, peaks[at]);
    box(pen, colour, x, height / 2 * (1 - 0.94 * peak / 255) - 0.5, 1, 0.94 * height * peak / 255 + 1);
  }
}

function drawTier(pen, tier, width) {
  const y = tier.y;
  let drawn = -1, least = 1;  // where words crowd into one pixel, the most doubtful shows
  for (let at = firstAfter(tier.items, view.start); tier.items[at]?.start < view.end; at++) {
    const item = tier.items[at], left = Math.max(xOf(item.start, width), -1), right = Math.min(xOf(item.end, width), width + 1);
    if (Math.floor(right) === drawn && (item.confidence >= least || tier.level === "phones")) continue;
    [drawn, least] = [Math.floor(right), item.confidence];
    const shade = shadeOf(item);
    box(pen, `rgb(${data.shades[shade]} / ${SHADING < 1 && shade > 75 ? SHADING / 3 : SHADING})`, left, y, Math.max(right - left, 1), TIER);
    if (right - left < 4) continue;
    for (const x of [left, right]) box(pen, LINE, x - 0.5, y, 1, TIER);
    if (right - left > 0.7 * pen.measureText(item.label).width + 2) write(pen, INK, item.label, (left + right) / 2, y + TIER / 2 + 1, right - left - 2);
  }
  for (let at = firstAfter(tier.marks, view.start - 1e-6); tier.marks[at]?.start <= view.end; at++)
    box(pen, ORANGE, xOf(tier.marks[at].start, width) - 1.5, y, 3, TIER);
  box(pen, LINE, 0, y, width, 1);
}

function drawOverview(width) {
  if (outline?.across !== width) {
    outline = Object.assign(document.createElement("canvas"), { across: width });
    const pen = prepared(outline, width, OVERVIEW);
    drawOutline(pen, 0, data.duration, width, OVERVIEW - 4, `${BLUE}70`);
    for (const word of doubtful) box(pen, ORANGE, word.start / data.duration * width, OVERVIEW - 4, Math.max(1.5, (word.end - word.start) / data.duration * width), 4);
  }
  const pen = prepared(byId("overview"), width, OVERVIEW), left = view.start / data.duration * width;
  const across = Math.max(3, (view.end - view.start) / data.duration * width);
  pen.drawImage(outline, 0, 0, width, OVERVIEW);
  box(pen, `${BLUE}22`, left, 0, across, OVERVIEW);
  for (const x of [left, left + across - 1]) box(pen, BLUE, x, 0, 1, OVERVIEW);
}
