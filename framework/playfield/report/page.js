// Shows one part at a time, since a browser allows only a few 3-D figures at once; and all of them in print.
const parts = [...document.querySelectorAll("article")];
const hasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));
const isPrinting = () => document.body.classList.contains("printing");

function bytesOf(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

async function loadPlotly() {
  const packed = new Blob([bytesOf(document.getElementById("plotly").textContent)]).stream();
  const script = document.createElement("script");
  script.textContent = await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(script);
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Plotly's own buttons cannot be reached by keyboard.
function addSwitches(figure, plot, menus) {
  const row = Object.assign(document.createElement("p"), { className: "switches" });
  for (const menu of menus) {
    const buttons = menu.buttons.map(({ label, method = "restyle", args }, index) => {
      const textContent = new DOMParser().parseFromString(label, "text/html").body.textContent;
      const button = add(row, "button", { type: "button", textContent, ariaPressed: index === (menu.active ?? 0) });
      button.onclick = () => {
        for (const other of buttons) other.ariaPressed = other === button;
        Plotly[method](plot, ...args);
      };
      return button;
    });
  }
  figure.before(row);
}

function letTurn(figure, plot) {
  figure.tabIndex = 0;
  figure.onkeydown = (event) => {
    const [angle, rise] = { ArrowLeft: [0.2, 0], ArrowRight: [-0.2, 0], PageUp: [0, 0.2], PageDown: [0, -0.2] }[event.key] ?? [];
    if (angle === undefined) return;
    event.preventDefault();
    const { x, y, z } = plot.layout.scene.camera?.eye ?? { x: 1.25, y: 1.25, z: 1.25 };
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    Plotly.relayout(plot, { "scene.camera.eye": { x: x * cos - y * sin, y: x * sin + y * cos, z: z + rise } });
  };
  if (!touch.matches) return;
  // A finger scrolls the page, until this lets it turn the view instead.
  figure.classList.add("locked");
  const lock = add(figure, "button", { type: "button", className: "lock", textContent: "Turn the view" });
  lock.onclick = () => (lock.textContent = figure.classList.toggle("locked") ? "Turn the view" : "Done");
}

// Printing cannot wait, and needs more 3-D views than may be alive at once, so each becomes a still copy.
function freeze(plot, drawn) {
  const canvas = plot.querySelector(".gl-container canvas");
  const still = plot.cloneNode(true);
  plot._fullLayout.scene._scene.glplot.redraw();
  still.querySelector(".gl-container canvas").getContext("2d").drawImage(canvas, 0, 0);
  plot.replaceWith(still);
  drawn.then(() => Plotly.purge(plot));
}

function draw(figure) {
  const given = stored(figure);
  const plot = add(figure, "div");
  Object.assign(figure, { role: "figure", ariaLabel: titleOf(figure) });
  if (given.layout.scene && !hasWebGL) {
    Object.assign(plot, { className: "warnings", textContent: "This 3-D view needs WebGL, which is turned off here." });
    figure.style.height = "auto";
    return;
  }
  plot.style.height = "100%";
  if (touch.matches && !isPrinting()) fitForPhone(given, figure.clientWidth);
  const isDark = darkness.matches && !isPrinting() && !figure.classList.toggle("light", needsLight(given));
  const { data, layout: { updatemenus, ...layout } } = styled(given, isDark);
  const eye = layout.scene?.camera?.eye;
  const stepBack = Math.max(1, (1.45 * figure.clientHeight) / figure.clientWidth);
  if (eye) for (const axis of "xyz") eye[axis] *= stepBack;
  const turning = layout.scene ? [["zoom3d", "pan3d", "tableRotation", "resetCameraLastSave3d"]] : [];
  const modeBarButtons = [saveButtons(figure, !layout.scene), ...turning];
  const options = { responsive: !isPrinting(), displaylogo: false, scrollZoom: false, showSendToCloud: false };
  const drawn = Plotly.newPlot(plot, data, layout, { ...options, modeBarButtons });
  if (isPrinting()) return layout.scene && freeze(plot, drawn);
  if (updatemenus) addSwitches(figure, plot, updatemenus);
  if (layout.scene) letTurn(figure, plot);
  return drawn;
}

function clear() {
  document.body.dataset.drawn = "";
  for (const plot of document.querySelectorAll(".figure > div")) Plotly.purge(plot);
  for (const added of document.querySelectorAll(".figure > div, .figure > .lock, .switches")) added.remove();
  for (const figure of document.querySelectorAll(".figure")) figure.classList.remove("locked", "light");
}

async function show() {
  if (isPrinting()) return;
  const wanted = new URLSearchParams(location.hash.slice(1)).get("part");
  const current = parts.find((part) => `#${part.id}` === location.hash || part.dataset.title === wanted) ?? parts[0];
  clear();
  for (const part of parts) part.hidden = part !== current;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${current.id}`;
  for (const figure of current.querySelectorAll(".figure")) {
    if (isPrinting()) return;
    await draw(figure);
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawn = current.id;
}

let showing = loadPlotly().then(show);
const showAgain = () => (showing = showing.then(show));
const unfolded = [];

function setPrinting(starts) {
  if (starts === isPrinting()) return;
  document.body.classList.toggle("printing", starts);
  if (!starts) {
    for (const details of unfolded.splice(0)) details.open = false;
    return showAgain();
  }
  unfolded.push(...document.querySelectorAll("details:not([open])"));
  for (const details of unfolded) details.open = true;
  clear();
  for (const part of parts) part.hidden = false;
  for (const figure of document.querySelectorAll(".figure")) draw(figure);
  document.body.dataset.drawn = "parts";
}

addEventListener("hashchange", () => (scrollTo(0, 0), showAgain()));
// The medium may change to and fro while pages are counted, so it decides only where these events do not come.
let isInDialogue = false;
addEventListener("beforeprint", () => setPrinting((isInDialogue = true)));
addEventListener("afterprint", () => setPrinting((isInDialogue = false)));
matchMedia("print").onchange = (event) => isInDialogue || setPrinting(event.matches);
darkness.onchange = showAgain;
