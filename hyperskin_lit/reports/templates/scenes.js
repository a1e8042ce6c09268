// Shows one of the frames that scenes_page.py holds as `stops`, and moves along the timeline.

const timeline = byId("timeline");
let current = 0;

function show(place) {
  current = Math.max(0, Math.min(stops.length - 1, place));
  const stop = stops[current];
  byId("picture").src = stop.picture;
  for (const field of ["number", "name", "verdict", "detail"]) byId(field).textContent = stop[field];
  byId("cursor").style.left = `${100 * (stop.index + 0.5) / total}%`;
  timeline.ariaValueNow = stop.index;
  timeline.ariaValueText = `${stop.number} ${stop.name}. ${stop.verdict}`;
}

const showFrame = index => show(stops.findLastIndex(stop => stop.index <= index));

timeline.onpointerdown = timeline.onpointermove = event => {
  const box = timeline.getBoundingClientRect();
  if (event.buttons === 1) showFrame(total * (event.clientX - box.left) / box.width);
};

document.onkeydown = event => {
  const steps = {ArrowLeft: -1, ArrowRight: 1};
  if (event.target === timeline) {
    Object.assign(steps, {ArrowDown: -1, ArrowUp: 1, PageDown: -25, PageUp: 25, Home: -total, End: total});
  }
  if (!(event.key in steps) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  show(current + steps[event.key]);
};

document.onclick = event => {
  const {index, step} = event.target.closest("button")?.dataset ?? {};
  if (step) show(current + Number(step));
  if (index) {
    showFrame(Number(index));
    timeline.focus({preventScroll: true});
    byId("viewer").scrollIntoView({block: "nearest"});
  }
};

show(0);
