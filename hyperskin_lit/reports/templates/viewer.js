// Unpacks what previews.py packed, and shows one image at one band and one pixel.
"use strict";

const GAMMA = 2.2;
const DIVERGING = [[33, 102, 172], [247, 247, 247], [178, 24, 43]];
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

const previews = JSON.parse(byId("previews").textContent);
const bandCount = previews.images[0].shape[0];
const places = previews.wavelengths ?? [...Array(bandCount).keys()];
const ascending = [...places.keys()].sort((a, b) => places[a] - places[b]);
const viewer = byId("viewer"), slider = byId("band");
let wanted, shown;

async function inflate(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

async function decode({ low, unit, codes }, area) {
  const bytes = new Uint8Array(await inflate(codes));
  for (let i = area; i < bytes.length; i++) bytes[i] += bytes[i - area];
  return new Float32Array(bytes).map((code) => (low + unit * code) * Math.abs(low + unit * code));
}

// The 99th percentile of some magnitudes, from a sample of them. A scale ends there, so a few highlights cannot dim it.
function extent(values, counts = () => true) {
  const stride = values.length > 50000 ? 37 : 1;
  const sample = values.filter((_, i) => i % stride === 0 && counts(i)).map(Math.abs).sort();
  return sample[Math.floor(0.99 * sample.length)] || 1e-6;
}

async function show(index) {
  const image = previews.images[(wanted = index)];
  const [, height, width] = image.shape, area = height * width;
  const [truth, error, buffer] = await Promise.all([decode(image.truth, area), decode(image.error, area), inflate(image.angles)]);
  if (index !== wanted) return;
  const angles = new Float32Array(buffer);
  const scored = [...angles.keys()].filter((pixel) => !isNaN(angles[pixel]));
  const offCentre = (pixel) => Math.hypot(Math.floor(pixel / width) - height / 2, (pixel % width) - width / 2);
  const pixel = scored.reduce((best, other) => (offCentre(other) < offCentre(best) ? other : best), scored[0] ?? 0);
  const white = Math.max(1.2 * extent(truth), 1e-3), limit = extent(error, (i) => !isNaN(angles[i % area]));
  shown = { height, width, area, step: image.step, truth, error, angles, white, limit, pixel };

  all(".picture").forEach((picture, n) => (picture.src = image.pictures[n]));
  all(".choices button").forEach((button, n) => button.setAttribute("aria-pressed", n === index));
  all("#limits span").forEach((end, n) => (end.textContent = "−+"[n] + limit.toPrecision(2)));
  byId("step").textContent = image.step > 1 ? `whose bands keep one pixel in ${image.step} each way` : "at full size";
  viewer.style.setProperty("--aspect", width / height);
  drawBands();
  drawPixel();
}

function drawBands() {
  const { height, width, area, truth, error, white, limit } = shown;
  const band = ascending[slider.value];
  const grey = (value) => Array(3).fill(255 * clamp(value / white, 0, 1) ** (1 / GAMMA));
  const signed = (value) => {
    const end = DIVERGING[value < 0 ? 0 : 2], share = Math.min(1, Math.abs(value) / limit);
    return DIVERGING[1].map((zero, channel) => zero + share * (end[channel] - zero));
  };
  const colours = [(i) => grey(truth[i]), (i) => grey(truth[i] + error[i]), (i) => signed(error[i])];
  all("canvas").forEach((canvas, n) => {
    const pixels = new ImageData(width, height);
    pixels.data.fill(255);
    for (let pixel = 0; pixel < area; pixel++) pixels.data.set(colours[n](band * area + pixel), 4 * pixel);
    Object.assign(canvas, { width, height }).getContext("2d").putImageData(pixels, 0, 0);
  });
  byId("place").textContent = previews.wavelengths ? `${+places[band].toFixed(1)} nm` : band;
}

function drawPixel() {
  const { height, width, area, step, truth, error, angles, pixel } = shown;
  const row = Math.floor(pixel / width), column = pixel % width, band = ascending[slider.value];
  const spectra = {
    true: (band) => truth[band * area + pixel],
    reconstructed: (band) => truth[band * area + pixel] + error[band * area + pixel],
  };
  viewer.style.setProperty("--x", `${(100 * (column + 0.5)) / width}%`);
  viewer.style.setProperty("--y", `${(100 * (row + 0.5)) / height}%`);
  drawChart(byId("spectra"), {
    x: previews.wavelengths ? "Wavelength (nm)" : "Band",
    y: `Spectra at row ${row * step}, column ${column * step}`,
    series: Object.entries(spectra).map(([name, at]) => ({ name, line: ascending.map((n) => [places[n], at(n)]) })),
    cursor: places[band],
    floor: 0,
  });
  const values = Object.entries(spectra).map(([name, at]) => `${name} ${at(band).toFixed(3)}`).join(", ");
  const angle = isNaN(angles[pixel]) ? "Not scored" : `SAM ${angles[pixel].toFixed(4)}`;
  byId("pixel").textContent = `${angle}. In this band: ${values}.`;
}

function pick(row, column) {
  shown.pixel = clamp(Math.floor(row), 0, shown.height - 1) * shown.width + clamp(Math.floor(column), 0, shown.width - 1);
  drawPixel();
}

for (const image of all("[data-image]")) image.src = previews.images[image.dataset.image].pictures[image.dataset.picture];
byId("limits").style.setProperty("--colours", DIVERGING.map((colour) => `rgb(${colour})`).join());
Object.assign(slider, { max: bandCount - 1, value: Math.floor(bandCount / 4) });

show(0).then(() => {
  slider.addEventListener("input", () => {
    drawBands();
    drawPixel();
  });
  addEventListener("resize", drawPixel);
  for (const button of all("[data-show]")) {
    button.addEventListener("click", () => show(+button.dataset.show).then(() => viewer.scrollIntoView({ block: "nearest" })));
  }
  for (const frame of all(".frame")) {
    frame.addEventListener("click", ({ clientX, clientY }) => {
      const box = frame.getBoundingClientRect();
      pick(((clientY - box.top) / box.height) * shown.height, ((clientX - box.left) / box.width) * shown.width);
    });
    frame.addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      const [down, right] = ARROWS[event.key];
      event.preventDefault();
      pick(Math.floor(shown.pixel / shown.width) + down, (shown.pixel % shown.width) + right);
    });
  }
});
