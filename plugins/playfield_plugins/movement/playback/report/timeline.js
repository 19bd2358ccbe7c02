const laneOf = (event) => ({ death: "Deaths", pickup: "Pickups" })[event.kind] ?? "Other events";

// The times at which the clock shows a round figure, at least so many seconds apart, with that figure.
function clockMarks({ states, seconds }, least) {
  const step = [5, 15, 30, 60, 120, 300, 600, 1800].find((step) => step >= least) ?? 3600 * Math.ceil(least / 3600);
  const hasClock = states.some((state) => state.clock !== null), marks = [];
  states.forEach(({ time, clock, stoppage }, index) => {
    if (stoppage === "time-out" || (hasClock && clock === null)) return;
    const from = clock ?? time, to = from + (states[index + 1]?.time ?? seconds) - time;
    for (let figure = step * Math.ceil(from / step); figure < to; figure += step) marks.push([time + figure - from, minutesAndSeconds(figure)]);
  });
  return marks;
}

// A lane for the score and for each kind of event that the recording has, over its rounds and stoppages.
function drawTimeline(canvas, width, theme, recording, isShown) {
  const { events, scores, states, seconds } = recording, across = (time) => (width * time) / seconds;
  const lanes = ["Deaths", "Pickups", "Other events"].filter((lane) => events.some((event) => laneOf(event) === lane));
  const scoreHeight = scores.length ? 44 : 0, laneHeight = 26, axis = Math.max(scoreHeight + lanes.length * laneHeight, 26);
  const pen = sized(canvas, width, axis + 18, theme);
  const write = (text, x, y) => Object.assign(pen, { fillStyle: theme.muted }).fillText(text, x, y);

  pen.fillStyle = theme.line;
  states.forEach((state, index) => {
    const left = across(state.time), right = across(states[index + 1]?.time ?? seconds);
    if (state.stoppage) pen.fillRect(left, 0, right - left, axis);
  });
  const rounds = states.filter((state, index) => state.round && state.round !== states[index - 1]?.round);
  const marks = rounds.length > 1
    ? rounds.map((state, index) => [state.time, index ? state.round : `Round ${state.round}`])
    : clockMarks(recording, (50 * seconds) / width);
  let free = 0;
  pen.font = `11px ${theme.font}`;
  for (const [time, text] of marks) {
    const left = across(time), isLabelled = left >= free && left + pen.measureText(text).width + 4 < width;
    Object.assign(pen, { fillStyle: theme.line }).fillRect(left, 0, 1, axis + 18 * isLabelled);
    if (!isLabelled) continue;
    write(text, left + 4, axis + 10);
    free = left + pen.measureText(text).width + 8;
  }

  const values = scores.flatMap((score) => score.changes.map((change) => change[1]));
  const low = values.reduce((one, other) => Math.min(one, other), 0), high = values.reduce((one, other) => Math.max(one, other), 1);
  const up = (value) => scoreHeight - 3 - ((scoreHeight - 6) * (value - low)) / (high - low);
  for (const score of scores) {
    const steps = score.changes.map(([time, value]) => `H${across(time)}V${up(value)}`).join("");
    Object.assign(pen, { strokeStyle: score.colour ?? theme.ink, lineWidth: 1.5 }).stroke(new Path2D(`M0 ${up(0)}${steps}H${width}`));
  }
  if (scores.length) write("Score", 5, 8);
  lanes.forEach((lane, index) => {
    const top = scoreHeight + index * laneHeight, thickness = lane === "Pickups" ? 1 : 2;
    write(lane, 5, top + 7);
    for (const event of events.filter((event) => laneOf(event) === lane && isShown(event))) {
      Object.assign(pen, { fillStyle: event.colour ?? theme.ink }).fillRect(across(event.time) - thickness / 2, top + 13, thickness, 12);
    }
  });
}
