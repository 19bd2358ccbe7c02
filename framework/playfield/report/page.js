// Shows one part at a time, since a browser allows only a few 3-D figures at once.
const parts = [...document.querySelectorAll("article")];
const canvasHasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));

async function draw(figure) {
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  const plot = figure.appendChild(document.createElement("div"));
  if (layout.scene && !canvasHasWebGL) {
    plot.className = "warnings";
    plot.textContent = "This 3-D view needs WebGL, which is turned off in this browser.";
    figure.style.height = "auto";
    return;
  }
  plot.style.height = "100%";
  const eye = layout.scene?.camera?.eye;
  const stepBack = Math.max(1, (1.45 * figure.clientHeight) / figure.clientWidth);
  if (eye) for (const axis of "xyz") eye[axis] *= stepBack;
  const font = { family: getComputedStyle(document.body).fontFamily, color: "#1c2430", size: 13 };
  await Plotly.newPlot(plot, data, { font, ...layout }, {
    responsive: true,
    displaylogo: false,
    displayModeBar: figure.clientWidth > 200 ? "hover" : false,
    scrollZoom: false,
    showSendToCloud: false,
    modeBarButtonsToRemove: ["select2d", "lasso2d", "sendChartToCloud"],
    toImageButtonOptions: { filename: figure.dataset.name, scale: 2 },
  });
}

async function show() {
  const current = parts.find((part) => `#${part.id}` === location.hash) ?? parts[0];
  document.body.dataset.drawn = "";
  for (const plot of document.querySelectorAll(".figure > div")) {
    Plotly.purge(plot);
    plot.remove();
  }
  for (const part of parts) part.hidden = part !== current;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${current.id}`;
  scrollTo(0, 0);
  for (const figure of current.querySelectorAll(".figure")) {
    await draw(figure);
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawn = current.id;
}

let showing = show();
addEventListener("hashchange", () => (showing = showing.then(show)));
