// Saving a figure. The file stands alone, so it gets the headings and the legend that the page shows beside it.
const escaped = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const words = (element) => element?.textContent.trim().replace(/\s+/g, " ");

function titleOf(figure) {
  const before = (element) => element.compareDocumentPosition(figure) & Node.DOCUMENT_POSITION_FOLLOWING;
  const heading = [...figure.closest("section").querySelectorAll("h2, h3")].findLast(before);
  const caption = figure.previousElementSibling?.matches("span.note") ? figure.previousElementSibling : null;
  return [words(heading), words(caption)].filter(Boolean).join(": ") || figure.dataset.name;
}

function fileName(figure) {
  const name = `${words(figure.closest("article").querySelector("h1"))} ${titleOf(figure)}`;
  return name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 120);
}

function legendOf(figure, isFlat) {
  const badges = figure.closest("section").querySelector(".legend")?.querySelectorAll(".badge") ?? [];
  return [...badges].map((badge) => ({
    ...(isFlat ? { type: "scatter" } : { type: "scatter3d", z: [null] }),
    x: [null],
    y: [null],
    mode: "markers",
    showlegend: true,
    name: escaped([...badge.parentElement.childNodes].map(words).filter(Boolean).join(" ")),
    marker: { color: badge.style.backgroundColor, size: 12, symbol: "square" },
  }));
}

function saveImage(figure, plot, format) {
  const { data, layout } = styled(stored(figure), false);
  const legend = legendOf(figure, !layout.scene);
  data.forEach((trace, index) => (trace.visible = plot.data[index].visible ?? trace.visible));
  if (layout.scene) layout.scene.camera = plot.layout.scene.camera;
  if (legend.length) {
    if (layout.showlegend === false) for (const trace of data) trace.showlegend = false;
    Object.assign(layout, { showlegend: true, legend: { orientation: "h", x: 0, y: -0.02, yanchor: "top" } });
  }
  const subtitle = { text: escaped(words(figure.closest("article").querySelector("h1"))) };
  layout.title = { text: escaped(titleOf(figure)), subtitle, x: 0.01, y: 1, yanchor: "top", pad: { t: 14 } };
  layout.margin = { ...layout.margin, t: (layout.margin?.t ?? 0) + 110 };
  delete layout.updatemenus;
  const size = { width: Math.max(figure.clientWidth, 720), height: Math.max(figure.clientHeight, 420) + 150 };
  const options = { ...size, format, filename: fileName(figure), scale: format === "png" ? 2 : 1 };
  Plotly.downloadImage({ data: [...data, ...legend], layout }, options);
}

// Long arrays are stored in binary; the saved file has plain numbers.
function saveData(figure) {
  const plain = (_, value) => (value?.bdata ? [...new Float32Array(bytesOf(value.bdata).buffer)] : value);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(stored(figure).data, plain)], { type: "application/json" }));
  link.download = `${fileName(figure)}.json`;
  link.click();
}

function saveButtons(figure, isFlat) {
  const button = (title, icon, click) => ({ name: title, title, icon: Plotly.Icons[icon], click });
  return [
    button("Save as PNG", "camera", (plot) => saveImage(figure, plot, "png")),
    ...(isFlat ? [button("Save as SVG", "camera", (plot) => saveImage(figure, plot, "svg"))] : []),
    button("Save the data", "disk", () => saveData(figure)),
  ];
}
