// Shows one part at a time, since a browser allows only a few 3-D figures at once.
const parts = [...document.querySelectorAll("article")];

function saveButton(title, action) {
  return { name: title, title, icon: Plotly.Icons[title.includes("data") ? "disk" : "camera"], click: action };
}

// Long arrays are stored in binary; the saved file has plain numbers.
function saveData(name, data) {
  const plain = (_, value) => {
    if (!value?.bdata) return value;
    return [...new Float32Array(Uint8Array.from(atob(value.bdata), (letter) => letter.charCodeAt(0)).buffer)];
  };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(data, plain)], { type: "application/json" }));
  link.download = `${name}.json`;
  link.click();
}

function saveButtons(figure, isFlat) {
  const filename = figure.dataset.name;
  const image = (format) => (plot) => Plotly.downloadImage(plot, { format, filename, scale: format === "png" ? 2 : 1 });
  return [
    saveButton("Save as PNG", image("png")),
    ...(isFlat ? [saveButton("Save as SVG", image("svg"))] : []),
    saveButton("Save the data", () => saveData(filename, JSON.parse(figure.querySelector("script").textContent).data)),
  ];
}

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
    scrollZoom: false,
    showSendToCloud: false,
    modeBarButtons: [saveButtons(figure, !layout.scene), ...(layout.scene ? [["zoom3d", "pan3d", "tableRotation", "resetCameraLastSave3d"]] : [])],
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
