// The counts beside the map. Names are only ever set as text.

const MOST_AREAS = 8;

/** @param {string} tag @param {object} properties @param {(Node | string)[]} children */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const NUMBERS = [0, 1, 2].map((digits) => new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }));
/** @param {number} share */
const percent = (share) => (Number.isFinite(share) ? `${NUMBERS[0].format(100 * share)}%` : "");

/** @param {string[]} headings @param {(Node | string)[][]} rows */
function table(headings, rows) {
  const row = (/** @type {string} */ tag, /** @type {(Node | string)[]} */ cells) =>
    element("tr", {}, ...cells.map((cell, index) => element(tag, { className: index ? "number" : "" }, cell)));
  return element("table", {}, ...(headings.some(Boolean) ? [row("th", headings)] : []), ...rows.map((cells) => row("td", cells)));
}

/** @param {Scene} scene @param {Selected[]} rows  The scene's own, or some of them. */
function countsTable(scene, rows) {
  const { settings, play } = scene;
  const minutes = rows.map((own) => secondsOf(play, own) / 60);
  const events = rows.map((own) => eventsOf(play, own));
  const lines = [["minutes", ...minutes.map((amount) => NUMBERS[1].format(amount))]];
  if (rows !== scene.rows) lines.push(["share of the time", ...scene.rows.map((all, index) => percent((60 * minutes[index]) / secondsOf(play, all)))]);
  const players = play.time.codes.by_player;
  if (players) lines.push(["players", ...rows.map((own) => NUMBERS[0].format(new Set(own.time.map((row) => players[row])).size))]);
  for (const { kind, label } of settings.kinds) {
    const counts = events.map((own) => own.get(kind) ?? 0);
    lines.push([label, ...counts.map((count) => NUMBERS[0].format(count))]);
    if (kind === "death") lines.push(["deaths a minute", ...counts.map((count, index) => (minutes[index] ? NUMBERS[2].format(count / minutes[index]) : ""))]);
  }
  return table(rows.length > 1 ? ["", "A", "B"] : [], lines);
}

/** @param {Settings} settings @param {string} area */
function nameOf(settings, area) {
  const [kind, name] = area.split(/:(.*)/s);
  if (kind !== "region") return name;
  return name in settings.regions ? `Region ${name}: ${settings.regions[name]}` : "New ground";
}

/** What a click on the ground chooses. @param {Scene} scene */
const kindOfArea = ({ play, view }) => (play.values.place.length && view.layers.has("places") ? "place" : "region");

/** The busiest, so that they can be chosen by keyboard too. @param {Scene} scene @param {(area: string) => void} choose */
function areasTable(scene, choose) {
  const { settings, play, rows } = scene;
  const kind = kindOfArea(scene);
  const shares = rows.map((own) => {
    const whole = secondsOf(play, own);
    const seconds = totals(play.time, own.time, (row) => play.time.codes[kind][row]);
    return play.values[kind].map((_, code) => (seconds.get(code) ?? 0) / whole);
  });
  const largest = (/** @type {number} */ code) => Math.max(...shares.map((own) => own[code] || 0));
  const busiest = [...play.values[kind].keys()].filter(largest).sort((one, other) => largest(other) - largest(one));
  const lines = busiest.slice(0, MOST_AREAS).map((code) => {
    const area = `${kind}:${play.values[kind][code]}`;
    const button = element("button", { type: "button", value: area, onclick: () => choose(area) }, nameOf(settings, area));
    return [button, ...shares.map((own) => percent(own[code]))];
  });
  return table([`Time by ${kind}`, ...(rows.length > 1 ? ["A", "B"] : [""])], lines);
}

/** Playback, where the report has it, follows any `button.jump`. @param {Play} play @param {number} row @param {boolean} hasPlayback */
function eventCard({ events: { kind, told } }, row, hasPlayback) {
  if (!told) return [];
  const [what, other] = [told.what[row], told.other[row]];
  const by = other ? `${kind[row] === "kill" ? " killed" : ", by"} ${other}` : "";
  const words = `${told.player[row] ?? "Nobody's"}${by}${what ? ` (${what})` : ""}, in ${told.recording[row]}. `;
  const jump = element("button", { type: "button", className: "jump" }, "Watch it");
  Object.assign(jump.dataset, { recording: told.recording[row], time: told.time[row] });
  const without = element("span", { className: "note" }, "The reports of tactics and scout can play it back.");
  return [element("h3", {}, kind[row]), element("p", {}, words, hasPlayback && told.time[row] !== null ? jump : without)];
}

/** @param {MapView} view */
function scaleInWords({ mode, layers }) {
  if (mode === "difference") return "Orange is a larger share of B's time, and blue of A's. A's events are hollow.";
  if (!layers.has("time")) return "";
  return mode ? "Redder is a larger share of each selection's time, on one scale." : "Redder is more time.";
}
