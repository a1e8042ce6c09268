// Shows one image at one band, with the spectra of the chosen box and the pinned ones.
// An image with an `error` is a run's: its cube is the truth, and its angles are SAM. Otherwise they are the uncertainty.

const GAMMA = 2.2;
const DIVERGING = [[33, 102, 172], [247, 247, 247], [178, 24, 43]];
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const FIELDS = ["row", "column", "height", "width"];
const DRAG_PIXELS = 5; // A pointer that moves less far has clicked.

const previews = JSON.parse(byId("previews").textContent);
const bandCount = previews.images[0].shape[0];
const places = previews.wavelengths ?? [...Array(bandCount).keys()];
const ascending = [...places.keys()].sort((a, b) => places[a] - places[b]);
const viewer = byId("viewer"), slider = byId("band"), choices = all(".choices button");
let wanted, shown, white, limit, chosen, pins = [];

async function show(index) {
  const image = previews.images[(wanted = index)], pixels = await Pixels.from(image);
  if (index !== wanted) return;
  const { height, width, area, step, cube, error, angles } = (shown = pixels);
  const isScored = (pixel) => !isNaN((angles ?? cube)[pixel]);
  const offCentre = (pixel) => Math.hypot(Math.floor(pixel / width) - height / 2, (pixel % width) - width / 2) + (isScored(pixel) ? 0 : area);
  if (!chosen) {
    const centre = [...Array(area).keys()].reduce((best, other) => (offCentre(other) < offCentre(best) ? other : best));
    chosen = shown.box([Math.floor(centre / width), centre % width]);
  }
  white = 1.2 * extent(cube);
  limit = error && extent(error, (i) => isScored(i % area));

  all(".picture").forEach((picture, n) => (picture.src = image.pictures[n]));
  choices.forEach((button, n) => button.setAttribute("aria-pressed", n === index));
  const ends = error ? [..."−+"].map((sign) => sign + limit.toPrecision(2)) : [0, +white.toPrecision(2)];
  all("#limits span").forEach((end, n) => (end.textContent = ends[n]));
  byId("limits").style.setProperty("--colours", error ? DIVERGING.map((colour) => `rgb(${colour})`).join() : "black, white");
  for (const text of all("#step")) text.textContent = step > 1 ? `whose bands keep one pixel in ${step} each way` : "at full size";
  viewer.style.setProperty("--aspect", width / height);
  drawBands();
  drawPins();
  choose(chosen);
}

function drawBands() {
  const { height, width, area, cube, error } = shown;
  const band = ascending[slider.value];
  const grey = (value) => [...Array(3).fill(255 * clamp(value / white, 0, 1) ** (1 / GAMMA)), isNaN(value) ? 0 : 255];
  const signed = (value) => {
    const end = DIVERGING[value < 0 ? 0 : 2], share = Math.min(1, Math.abs(value) / limit);
    return [...DIVERGING[1].map((zero, channel) => zero + share * (end[channel] - zero)), 255];
  };
  const colours = [(i) => grey(cube[i]), (i) => grey(cube[i] + error[i]), (i) => signed(error[i])];
  all("canvas").forEach((canvas, n) => {
    const pixels = new ImageData(width, height);
    for (let pixel = 0; pixel < area; pixel++) pixels.data.set(colours[n](band * area + pixel), 4 * pixel);
    Object.assign(canvas, { width, height }).getContext("2d").putImageData(pixels, 0, 0);
  });
  const place = +places[band].toFixed(1);
  byId("place").textContent = previews.wavelengths ? `${place} nm` : place;
  slider.setAttribute("aria-valuetext", previews.wavelengths ? `${place} nanometres` : `band ${place}`);
}

const isPinned = (box) => pins.some((pin) => shown.name(pin) === shown.name(box));
const freePen = () => [...Array(pins.length + 1).keys()].find((pen) => pins.every((pin) => pin.pen !== pen));
const plotted = () => (isPinned(chosen) ? pins : [...pins, { ...chosen, pen: freePen() }]);

// What there is to plot of a box: its value in a band, by name.
function readings(box) {
  const own = (band) => shown.mean(shown.cube, box, band);
  return shown.error ? { true: own, reconstructed: (band) => own(band) + shown.mean(shown.error, box, band) } : { value: own };
}

function drawSpectra() {
  const band = ascending[slider.value];
  const series = plotted().flatMap((box) =>
    Object.entries(readings(box)).map(([kind, at], n) => ({
      name: shown.error ? (pins.length ? `${shown.name(box)}, ${kind}` : kind) : shown.name(box),
      line: ascending.map((band) => [places[band], at(band)]),
      ...(pins.length && { pen: box.pen, dashed: n > 0 }),
    })),
  );
  const [x, y] = [previews.wavelengths ? "Wavelength (nm)" : "Band", pins.length ? "Spectra" : `Spectra at ${shown.name(chosen)}`];
  drawChart(byId("spectra"), { x, y, series, cursor: places[band], floor: 0 });

  const brief = (value) => (isNaN(value) ? "missing" : shown.error ? value.toFixed(3) : +value.toPrecision(5));
  const values = Object.entries(readings(chosen)).map(([kind, at]) => `${kind} ${brief(at(band))}`).join(", ");
  const angle = shown.angles && shown.mean(shown.angles, chosen);
  const [known, unknown] = shown.error ? ["SAM", "Not scored"] : ["Uncertainty", "No uncertainty"];
  const lead = shown.angles ? `${isNaN(angle) ? unknown : `${known} ${angle.toFixed(4)} rad`}. ` : "";
  byId("pixel").textContent = `${lead}In this band at ${shown.name(chosen)}: ${values}.`;
}

function drawMarks() {
  for (const marks of all(".marks")) {
    marks.replaceChildren();
    for (const box of [...pins, chosen]) {
      const [[top, left], [bottom, right]] = shown.corners(box);
      const down = (rows) => `${(100 * rows) / shown.height}%`, across = (columns) => `${(100 * columns) / shown.width}%`;
      Object.assign(add(marks, "i", { class: top === bottom && left === right ? "dot" : "box" }).style, {
        top: down((top + bottom + 1) / 2),
        left: across((left + right + 1) / 2),
        height: down(bottom - top + 1),
        width: across(right - left + 1),
        color: box === chosen ? (isPinned(box) ? "transparent" : "white") : colourOf(box.pen),
      });
    }
  }
}

function drawPins() {
  byId("pins").replaceChildren();
  for (const pin of pins) {
    const button = add(byId("pins"), "button", { "aria-label": `Unpin ${shown.name(pin)}` });
    add(button, "span", { class: "swatch", style: `background: ${colourOf(pin.pen)}` });
    button.append(`${shown.name(pin)} ×`);
    button.addEventListener("click", () => {
      setPins(pins.filter((other) => other !== pin));
      byId("pin").focus();
    });
  }
}

function setPins(boxes) {
  pins = boxes;
  drawPins();
  choose(chosen);
}

function choose(box) {
  const { rows, columns } = shown.box(...shown.corners((chosen = box)));
  const values = [rows[0], columns[0], rows[1] - rows[0] + 1, columns[1] - columns[0] + 1];
  FIELDS.map(byId).forEach((field, n) => Object.assign(field, { value: values[n], step: shown.step, min: n < 2 ? shown.origin[n] : 1 }));
  drawMarks();
  drawSpectra();
}

function save() {
  const boxes = plotted();
  const heading = [previews.wavelengths ? "wavelength_nm" : "band", ...boxes.map((box) => shown.name(box).replace(",", ""))];
  const rows = ascending.map((band) => [places[band], ...boxes.map((box) => spell(shown.mean(shown.cube, box, band)))]);
  saveTable(`${document.title} spectra.csv`, [heading, ...rows]);
}

function listenTo(frame) {
  const pixelAt = ({ clientX, clientY }) => {
    const { top, left, height, width } = frame.getBoundingClientRect();
    return [((clientY - top) / height) * shown.height, ((clientX - left) / width) * shown.width].map(Math.floor);
  };
  let start;
  frame.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    frame.setPointerCapture((start = event).pointerId);
  });
  const hasMoved = (event) => Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) >= DRAG_PIXELS;
  const follow = (event) => choose(shown.box(pixelAt(start), pixelAt(hasMoved(event) ? event : start)));
  frame.addEventListener("pointermove", (event) => frame.hasPointerCapture(event.pointerId) && hasMoved(event) && follow(event));
  frame.addEventListener("pointerup", (event) => frame.hasPointerCapture(event.pointerId) && follow(event));
  frame.addEventListener("keydown", (event) => {
    if (event.key === "Enter") setPins(plotted());
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const moved = (corner) => corner.map((place, axis) => place + ARROWS[event.key][axis]);
    const [first, last] = shown.corners(chosen);
    choose(shown.box(event.shiftKey ? first : moved(first), moved(last)));
  });
}

choices.forEach((button, n) => (button.firstChild.src = previews.images[n].pictures.at(-3)));
Object.assign(slider, { max: bandCount - 1, value: Math.floor(bandCount / 4) });

show(+(document.querySelector("[aria-pressed=true]")?.dataset.show ?? 0)).then(() => {
  slider.addEventListener("input", () => {
    drawBands();
    drawSpectra();
  });
  addEventListener("resize", drawSpectra);
  choices.forEach((button, n) => {
    // A link to the button also scrolls to it and gives it the focus.
    for (const opener of [button, ...all(`a[href="#${button.id}"]`)]) opener.addEventListener("click", () => show(n));
  });
  for (const field of FIELDS.map(byId)) {
    field.addEventListener("change", () => {
      const [row, column, height, width] = FIELDS.map((name) => +byId(name).value);
      choose({ rows: [row, row + Math.max(height - 1, 0)], columns: [column, column + Math.max(width - 1, 0)] });
    });
  }
  all(".frame").forEach(listenTo);
  byId("pin").addEventListener("click", () => setPins(plotted()));
  byId("save")?.addEventListener("click", save);
});
