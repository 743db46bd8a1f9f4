"""One HTML file that holds plotly.js, every frame, and the script that shows the slider's frame."""

import json
from html import escape
from string import Template
from typing import TypedDict

from plotly.offline import get_plotlyjs

from experiments.figures.geometry_shapes import Trace


class Section(TypedDict):
    title: str
    point: str
    slider: str
    start: int  # the frame shown first
    positions: list[str]  # the slider's value in each frame
    readouts: list[str]
    view: Trace
    charts: list[Trace]


PAGE = Template("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data: blob:;
  style-src 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval'">
<title>The geometry of rotations</title>
<style>
  body { font: 16px/1.4 system-ui, sans-serif; color: #222; max-width: 1240px; margin: auto; padding: 1em }
  h1 { display: flex; flex-wrap: wrap; gap: 0 1em; justify-content: space-between; align-items: baseline;
       font-size: 1.3em; margin: 0 0 .4em }
  h1 a { font-size: .75em; font-weight: normal; color: #0072B2 }
  nav { display: flex; flex-wrap: wrap; border-bottom: 1px solid #ccc }
  nav a { padding: .4em 1em; color: inherit; text-decoration: none }
  nav a[aria-current=true] { box-shadow: 0 3px #0072B2; color: #0072B2 }
  #point { min-height: 2.8em; margin: .8em 0 .4em }
  #controls { display: flex; gap: .8em; align-items: center }
  #play { width: 5em; font: inherit }
  #slider { flex: 1; min-width: 0 }
  #position { width: 7em }
  #readout { font-weight: 600; font-variant-numeric: tabular-nums; margin: .5em 0 }
  main, #charts { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)) }
  #view { height: min(540px, 75vh) }
  #charts > div { height: 270px; grid-column: span 2 }
  @media (min-width: 600px) {
    #charts > div:first-child:nth-last-child(3), #charts > div:nth-child(2):not(:last-child) {
      grid-column: span 1 } }
  /* A touch on the view turns it, so it never fills the screen: there is always somewhere to scroll from. */
  @media (max-width: 800px) and (orientation: portrait) { main { display: block } #view { height: min(90vw, 60vh) } }
  @media (width < 600px) {
    nav a { padding: .4em .6em }
    #controls { flex-wrap: wrap; gap: .4em .6em }
    #name { flex: 1 }
    #position { width: auto }
    #slider { order: 1; flex-basis: 100%; height: 2em; margin: 0 }
    #readout { min-height: 4.2em } }
</style>
<h1>The geometry of rotations$back</h1>
<nav></nav>
<p id="point"></p>
<div id="controls">
  <button id="play">Play</button><label for="slider" id="name"></label>
  <input id="slider" type="range" min="0"><output id="position"></output>
</div>
<p id="readout"></p>
<main><div id="view"></div><div id="charts"></div></main>
<small>Drag the 3-D view to look round it. Quaternions are (w, x, y, z). jquat computed every frame.</small>
<script>$plotly</script>
<script id="sections" type="application/json">$sections</script>
<script>
const byId = id => document.getElementById(id);
const sections = JSON.parse(byId("sections").textContent);
const nav = document.querySelector("nav"), slider = byId("slider");
const config = {displayModeBar: false, scrollZoom: false, responsive: true};
let section, plots = [], timer, pending;

function draw() {
  pending = false;
  const frame = slider.valueAsNumber;
  byId("position").textContent = slider.ariaValueText = section.positions[frame];
  byId("readout").textContent = section.readouts[frame];
  for (const {element, traces, layout} of plots) {
    const data = traces.map(({moving = {}, ...trace}) => {
      for (const key in moving) trace[key] = moving[key][frame];
      return trace;
    });
    // Plotly records the camera only when a mouse button is let go, so a redraw would undo a touch or an
    // unfinished drag. It has no public way to ask where the camera is now.
    const camera = element._fullLayout?.scene?._scene?.getCamera();
    const current = structuredClone(layout);
    if (camera) current.scene.camera = camera;
    Plotly.react(element, data, current, config);
  }
}

// A drag fires faster than a slow machine draws, so only its latest position is drawn.
function drawSoon() {
  pending ||= requestAnimationFrame(draw);
}

function play(on) {
  clearInterval(timer);
  timer = on && setInterval(() => {
    slider.value = (slider.valueAsNumber + 1) % section.positions.length;
    drawSoon();
  }, 8000 / section.positions.length);
  byId("play").textContent = on ? "Pause" : "Play";
}

function show() {
  const link = [...nav.children].find(a => a.hash === location.hash) ?? nav.firstChild;
  for (const a of nav.children) a.ariaCurrent = a === link;
  section = sections[link.hash.slice(1)];
  play(false);
  byId("point").textContent = section.point;
  byId("name").textContent = section.slider;
  slider.max = section.positions.length - 1;
  slider.value = section.start;
  // Browsers allow few WebGL contexts, so the last idea's is given back.
  for (const {element} of plots) Plotly.purge(element);
  const charts = section.charts.map(chart => ({...chart, element: document.createElement("div")}));
  byId("charts").replaceChildren(...charts.map(chart => chart.element));
  plots = [{...section.view, element: byId("view")}, ...charts];
  draw();
}

for (const [id, {title}] of Object.entries(sections))
  nav.append(Object.assign(document.createElement("a"), {href: "#" + id, textContent: title}));
slider.oninput = () => { play(false); drawSoon(); };
byId("play").onclick = () => play(!timer);
addEventListener("hashchange", show);
show();
</script>
</html>
""")


def render(sections: dict[str, Section], manual: str | None) -> str:
    back = f' <a href="{escape(manual)}">Back to the manual</a>' if manual else ""
    data = json.dumps(sections, separators=(",", ":"), allow_nan=False)
    return PAGE.substitute(plotly=get_plotlyjs(), sections=data, back=back)
