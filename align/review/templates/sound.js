// The audio: decoded a piece at a time as it is needed, played, and analysed.

const KEPT_PIECES = 12;
const encoded = document.querySelectorAll(".piece");
const decoding = new Map(), decoded = new Map();
const decoder = new OfflineAudioContext(1, 1, data.rate);
const bytesOf = text => Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
const peaks = bytesOf(data.peaks);

function piece(index) {
  const promise = decoding.get(index) ?? decoder.decodeAudioData(bytesOf(encoded[index].textContent).buffer)
    .then(buffer => {
      if (decoding.has(index)) decoded.set(index, buffer.getChannelData(0));
      redraw();
      return buffer.getChannelData(0);
    });
  decoding.delete(index);  // so that the map is in order of use
  decoding.set(index, promise);
  for (const old of [...decoding.keys()].slice(0, -KEPT_PIECES)) {
    decoding.delete(old);
    decoded.delete(old);
  }
  return promise;
}

function piecesOf(start, end) {
  const [first, last] = [start, end].map(time => clamp(Math.floor(time * data.rate / data.piece), 0, encoded.length - 1));
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
}

// The samples between two times, or null until they are decoded.
function samplesOf(start, end) {
  const wanted = piecesOf(start, end), first = Math.round(start * data.rate);
  wanted.forEach(piece);
  if (!wanted.every(index => decoded.has(index))) return null;
  const samples = new Float32Array(Math.max(1, Math.round(end * data.rate) - first));
  for (const index of wanted) {
    const at = index * data.piece - first;
    samples.set(decoded.get(index).subarray(Math.max(0, -at), Math.max(0, samples.length - at)), clamp(at, 0, samples.length));
  }
  return samples;
}

let output = null, playing = null;

async function play(start, end, follows = false) {
  stop();
  if (end <= start) return;
  output ??= new AudioContext({ sampleRate: data.rate });
  output.resume();
  const own = playing = { start, end, follows, began: null, sources: [] };
  document.getElementById("play").textContent = "Stop";
  let before = null;
  for (let from = start; from < end; from += 10) {  // each part is queued while the one before it plays
    const to = Math.min(from + 10, end);
    await Promise.all(piecesOf(from, to).map(piece));
    const samples = playing === own && samplesOf(from, to);
    if (!samples) break;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: data.rate });
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(output, { buffer }), ended = new Promise(done => source.onended = done);
    own.began ??= Math.ceil((output.currentTime + 0.02) * data.rate) / data.rate;
    source.connect(output.destination);
    source.start(own.began + from - start);
    own.sources = [...own.sources.slice(-1), source];
    redraw();
    await before;
    before = ended;
  }
  await before;
  if (playing === own) stop();
}

function stop() {
  playing?.sources.forEach(source => source.stop());
  playing = null;
  document.getElementById("play").textContent = "Play";
  redraw();
}

const playhead = () => playing?.began ? clamp(playing.start + output.currentTime - playing.began, playing.start, playing.end) : null;

// A 6 ms window shows formants and the edges of phones.
const SIZE = 256, WINDOW = 96;
const taper = Float32Array.from({ length: WINDOW }, (_, at) => Math.sin(Math.PI * (at + 0.5) / WINDOW) ** 2);
const [cosines, sines] = [Math.cos, Math.sin].map(f => Float32Array.from({ length: SIZE / 2 }, (_, k) => f(-2 * Math.PI * k / SIZE)));
const reversed = Uint8Array.from({ length: SIZE }, (_, at) => parseInt([...at.toString(2).padStart(8, 0)].reverse().join(""), 2));

// Decibels for each of `columns` moments, with SIZE / 2 frequencies each.
function spectrogram(samples, columns) {
  const levels = new Float32Array(columns * SIZE / 2), real = new Float32Array(SIZE), imaginary = new Float32Array(SIZE);
  for (let column = 0; column < columns; column++) {
    const first = Math.round((column + 0.5) / columns * samples.length - WINDOW / 2);
    real.fill(0);
    imaginary.fill(0);
    for (let at = Math.max(0, 1 - first); at < Math.min(WINDOW, samples.length - first); at++)
      real[reversed[at]] = taper[at] * (samples[first + at] - 0.97 * samples[first + at - 1]);
    for (let half = 1; half < SIZE; half *= 2)
      for (let k = 0; k < half; k++) {
        const cosine = cosines[k * SIZE / 2 / half], sine = sines[k * SIZE / 2 / half];
        for (let a = k, b = k + half; b < SIZE; a += 2 * half, b += 2 * half) {
          const x = real[b] * cosine - imaginary[b] * sine, y = real[b] * sine + imaginary[b] * cosine;
          real[b] = real[a] - x;
          imaginary[b] = imaginary[a] - y;
          real[a] += x;
          imaginary[a] += y;
        }
      }
    for (let k = 0; k < SIZE / 2; k++) levels[column * SIZE / 2 + k] = 10 * Math.log10(real[k] ** 2 + imaginary[k] ** 2 + 1e-12);
  }
  return levels;
}
