const $ = id => document.getElementById(id);
const TAIL = 300; // ms, since people stop with the last syllable

let state = "idle"; // or opening, recording, checking
let texts = [], done = [], at = 0, longest = 0;
let context = null, pieces = null, timer = 0;
let take = null; // the last one: {speaker, prompt, rate, samples, outcome: kept, faulty or unsent}

async function ask(name, query = {}, body) {
  const response = await fetch(`${name}?${new URLSearchParams(query)}`, body && {method: "POST", body});
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function show(message, {fault = false, spans = []} = {}) {
  const letters = [...texts[at] ?? ""], parts = [];
  let from = 0;
  for (const [start, end] of spans.filter(([start], n) => !n || start >= spans[n - 1][1])) {
    const mark = Object.assign(document.createElement("mark"), {textContent: letters.slice(start, end).join("")});
    parts.push(letters.slice(from, start).join(""), mark);
    from = end;
  }
  $("prompt").replaceChildren(...parts, letters.slice(from).join(""));
  $("message").textContent = message;
  $("message").classList.toggle("fault", fault);
  const count = done.filter(Boolean).length, busy = state !== "idle";
  const held = busy || take?.outcome === "unsent"; // moving on would lose the take
  $("place").textContent = `Prompt ${at + 1} of ${texts.length}${done[at] ? " (recorded)" : ""}; ${count} done`;
  Object.assign($("progress"), {max: texts.length || 1, value: count});
  $("record").textContent = state === "recording" ? "Stop" : done[at] ? "Record again" : "Record";
  $("record").disabled = !texts.length || (held && state !== "recording");
  $("speaker").disabled = held;
  $("previous").disabled = held || at === 0;
  $("next").disabled = held || at >= texts.length - 1;
  $("play").disabled = busy || !take;
  $("insist").hidden = busy || take?.outcome !== "faulty";
  $("resend").hidden = busy || take?.outcome !== "unsent";
  document.body.dataset.state = state;
}

function go(prompt, message = "") {
  at = prompt;
  if (take?.outcome === "faulty") take = null;
  show(message + (done.every(Boolean) ? "Every prompt is recorded. Thank you." : "Press Record, then read aloud."));
}

async function load() {
  ({texts, done} = await ask("prompts", {speaker: $("speaker").value}));
  sessionStorage.speaker = $("speaker").value;
  go(Math.max(done.indexOf(false), 0));
}

async function openMicrophone() {
  // A browser's own processing would change the speech.
  const audio = {echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1};
  const stream = await navigator.mediaDevices.getUserMedia({audio});
  const opened = new AudioContext();
  await opened.audioWorklet.addModule("capture.js");
  const node = new AudioWorkletNode(opened, "capture", {numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit"});
  let level = 0;
  node.port.onmessage = ({data}) => {
    pieces?.push(data);
    level = data.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), level * 0.98);
  };
  const meter = setInterval(() => $("level").value = Math.max(0, 1 + Math.log10(level) / 3), 50);
  stream.getTracks()[0].onended = () => { // unplugged: the next take asks for a microphone again
    clearInterval(meter);
    if (state === "recording") stop();
    context = null;
  };
  opened.createMediaStreamSource(stream).connect(node);
  context = opened;
}

async function start() {
  try {
    state = "opening";
    show("Waiting for the microphone…");
    if (!context) await openMicrophone();
    await context.resume();
  } catch (error) {
    state = "idle";
    return show(`The microphone cannot be used: ${error.message}`, {fault: true});
  }
  [state, pieces, timer] = ["recording", [], setTimeout(stop, longest * 1000)];
  show("Recording…");
}

async function stop() {
  const rate = context.sampleRate;
  clearTimeout(timer);
  state = "checking";
  show("Checking…");
  await new Promise(resolve => setTimeout(resolve, TAIL));
  const samples = new Int16Array(Math.max(1, pieces.reduce((sum, piece) => sum + piece.length, 0)));
  let n = 0;
  for (const piece of pieces) {
    for (const sample of piece) samples[n++] = Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));
  }
  [pieces, take] = [null, {speaker: $("speaker").value, prompt: at, rate, samples}];
  await send();
}

async function send() {
  const {speaker, prompt, rate, samples, insist} = take;
  let verdict;
  state = "checking";
  show("Checking…");
  try {
    verdict = await ask("take", {speaker, prompt, rate, ...insist && {insist}}, samples);
  } catch (error) {
    [state, take.outcome] = ["idle", "unsent"];
    return show(`The take is not saved yet: ${error.message}`, {fault: true});
  }
  [state, take.outcome] = ["idle", verdict.fault ? "faulty" : "kept"];
  if (verdict.fault) return show(`${verdict.fault} Please read it again.`, {fault: true, spans: verdict.spans});
  done[prompt] = true;
  go([done.indexOf(false, prompt), done.indexOf(false), prompt].find(next => next >= 0), "Saved. ");
}

function play() {
  const player = new AudioContext(), buffer = player.createBuffer(1, take.samples.length, take.rate);
  buffer.copyToChannel(Float32Array.from(take.samples, sample => sample / 32768), 0);
  const source = new AudioBufferSourceNode(player, {buffer});
  source.onended = () => player.close();
  source.connect(player.destination);
  source.start();
}

const failed = error => show(`The recorder does not answer: ${error.message}`, {fault: true});
$("record").onclick = () => state === "recording" ? stop() : start();
$("previous").onclick = () => go(at - 1);
$("next").onclick = () => go(at + 1);
$("play").onclick = play;
$("resend").onclick = send;
$("insist").onclick = () => (take.insist = 1, send());
$("speaker").onchange = () => ($("speaker").blur(), texts = [], load().catch(failed));
// After a click, Space must record, and not press that button again.
addEventListener("click", ({target, detail}) => detail && target.matches("button") && target.blur());
addEventListener("keydown", event => {
  const id = {" ": "record", ArrowLeft: "previous", ArrowRight: "next", p: "play"}[event.key];
  const own = event.target.matches(event.key === " " ? "select, button" : "select");
  if (!id || own || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat) $(id).click();
});
addEventListener("beforeunload", event => (state !== "idle" || take?.outcome === "unsent") && event.preventDefault());

try {
  const plan = await ask("plan");
  longest = plan.seconds;
  $("speaker").append(...plan.speakers.map(name => new Option(name, name, false, name === sessionStorage.speaker)));
  await load();
} catch (error) {
  failed(error);
}
