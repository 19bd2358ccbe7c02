// Sizes a canvas for the screen's density, and gives its cleared context in CSS pixels.
function sized(canvas, width, height, theme) {
  const density = Math.max(devicePixelRatio, 1);
  Object.assign(canvas, { width: Math.round(width * density), height: Math.round(height * density) });
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  Object.assign(pen, { fillStyle: theme.paper, lineJoin: "round", lineCap: "round", textBaseline: "middle" });
  pen.fillRect(0, 0, width, height);
  return pen;
}

// A box of negative height turns the picture over, which drawImage alone would not.
function drawInBox(pen, picture, [x, y, width, height]) {
  pen.save();
  pen.transform(width, 0, 0, height, x, y);
  pen.drawImage(picture, 0, 0, 1, 1);
  pen.restore();
}

// The level from above, in a panel for each storey that has a picture, and the players on it.
class Stage {
  static FLASH_SECONDS = 4;
  static TRAIL_SHADES = 5;

  static async of(canvas, level) {
    const storeys = level.pictures.length ? level.pictures : [{ low: -Infinity, high: Infinity }];
    for (const storey of level.pictures) {
      storey.picture = Object.assign(new Image(), { src: storey.image });
      await storey.picture.decode();
    }
    const heights = level.heights && (await unpacked(level.heights));
    return Object.assign(new Stage(), { canvas, level, storeys, heights, backdrop: document.createElement("canvas") });
  }

  // The level is drawn once here, and copied into each frame.
  layOut(theme, width) {
    const { level, storeys } = this, wide = level.columns * level.cell, high = level.rows * level.cell;
    const tallest = Math.max(260, innerHeight - 290), count = storeys.length;
    const scaleFor = (across) => Math.min(width / across / wide, tallest / Math.ceil(count / across) / high);
    const across = storeys.map((_, index) => index + 1).sort((one, other) => scaleFor(other) - scaleFor(one))[0];
    const scale = scaleFor(across), height = Math.ceil(Math.ceil(count / across) * high * scale);
    storeys.forEach((storey, index) => {
      storey.left = ((index % across) + 0.5) * (width / across) - (wide * scale) / 2;
      storey.top = Math.floor(index / across) * high * scale;
    });
    Object.assign(this, { theme, width, height, scale, pen: sized(this.canvas, width, height, theme) });
    const pen = sized(this.backdrop, width, height, theme);
    for (const storey of storeys) {
      pen.save();
      pen.translate(storey.left, storey.top);
      pen.beginPath();
      pen.rect(0, 0, wide * scale, high * scale);
      pen.clip();
      pen.globalAlpha = storey.picture ? 0.6 : 1; // so that trails stand out
      if (storey.picture) drawInBox(pen, storey.picture, storey.box.map((steps) => steps * scale));
      else this.drawFloor(pen, scale);
      Object.assign(pen, { globalAlpha: 1, fillStyle: theme.muted, font: `12px ${theme.font}` });
      if (count > 1 && storey.name !== "default") pen.fillText(storey.name, 6, 12);
      pen.restore();
    }
    Object.assign(pen, { fillStyle: theme.ink, globalAlpha: 0.35, font: `700 20px ${theme.font}`, textAlign: "center" });
    for (const [region, spot] of level.regions) if (spot) pen.fillText(region, ...this.place(spot));
  }

  // Higher floor is shaded more strongly.
  drawFloor(pen, scale) {
    const { heights, theme } = this, { columns, rows, cell } = this.level, outline = new Path2D(this.level.outline);
    const sorted = heights.filter(Boolean).sort(), low = sorted[Math.floor(sorted.length * 0.02)];
    const span = Math.max(sorted[Math.floor(sorted.length * 0.98)] - low, 4 * cell);
    const shading = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
    const shader = shading.getContext("2d"), pixels = shader.createImageData(columns, rows);
    heights.forEach((height, at) => (pixels.data[4 * at + 3] = 62 * Math.min(Math.max((height - low) / span, 0), 1)));
    shader.putImageData(pixels, 0, 0);
    Object.assign(shader, { globalCompositeOperation: "source-in", fillStyle: theme.muted }).fillRect(0, 0, columns, rows);
    pen.save();
    pen.scale(scale, scale);
    Object.assign(pen, { globalAlpha: 0.1, fillStyle: theme.muted }).fill(outline);
    Object.assign(pen, { globalAlpha: 0.7, strokeStyle: theme.muted, lineWidth: 1 / scale }).stroke(outline);
    pen.stroke(new Path2D(this.level.ledges));
    pen.clip(outline);
    Object.assign(pen, { globalAlpha: 1 }).drawImage(shading, 0, 0, columns * cell, rows * cell);
    pen.restore();
  }

  storeyAt(z) {
    return this.storeys.find((storey) => storey.low <= z && z < storey.high) ?? this.storeys[0];
  }

  place([x, y, z]) {
    const storey = this.storeyAt(z);
    return [storey.left + x * this.scale, storey.top + y * this.scale];
  }

  isCovered([x, y, z]) {
    const { columns, cell } = this.level;
    return this.heights?.[Math.floor(y / cell) * columns + Math.floor(x / cell)] > Math.max(z + 4 * cell, 0);
  }

  draw(recording, time, trailSeconds, isShown) {
    this.pen.drawImage(this.backdrop, 0, 0, this.width, this.height);
    const walks = walksAt(recording, time).filter(isShown);
    if (trailSeconds) {
      const inSight = new Set(walks.map((walk) => walk.player));
      const isRecent = (walk) => walk.start <= time && walk.end > time - trailSeconds && inSight.has(walk.player);
      for (const walk of recording.walks.filter(isRecent)) this.drawTrail(recording, walk, time, trailSeconds);
    }
    for (const event of recording.events) {
      const age = (time - event.time) / Stage.FLASH_SECONDS;
      if (age >= 0 && age < 1 && event.spot && isShown(event)) this.drawEvent(event, age);
    }
    this.pen.globalAlpha = 1;
    this.drawPlayers(recording, walks, time);
  }

  drawTrail(recording, walk, time, seconds) {
    const { pen } = this, { x, y, z } = recording, shades = Stage.TRAIL_SHADES;
    Object.assign(pen, { strokeStyle: walk.colour, lineWidth: 2 });
    for (let shade = 0; shade < shades; shade++) {
      const from = Math.max(walk.start, time - (seconds * (shade + 1)) / shades);
      const to = Math.min(walk.end, time - (seconds * shade) / shades);
      if (from >= to) continue;
      let storey = null;
      const reach = (spot) => {
        const before = storey;
        storey = this.storeyAt(spot[2]);
        pen[storey === before ? "lineTo" : "moveTo"](...this.place(spot));
      };
      pen.globalAlpha = 0.9 * (1 - shade / shades);
      pen.beginPath();
      reach(spotAt(recording, walk, from));
      const last = sampleAt(recording, walk, to);
      for (let at = sampleAt(recording, walk, from) + 1; at <= last; at++) reach([x[at], y[at], z[at]]);
      reach(spotAt(recording, walk, to));
      pen.stroke();
    }
  }

  drawEvent(event, age) {
    const { pen, theme } = this, [x, y] = this.place(event.spot), isDeath = event.kind === "death";
    const shape = isDeath ? "m-6-6l12 12m0-12l-12 12" : event.kind === "pickup" ? "m0-5l5 5-5 5-5-5z" : "m-6-6h12v12h-12z";
    const path = new Path2D(`M${x} ${y}${shape}`), weight = isDeath ? 3 : 1.5;
    Object.assign(pen, { globalAlpha: 1 - age * age, strokeStyle: theme.paper, lineWidth: weight + 2 }).stroke(path);
    Object.assign(pen, { strokeStyle: event.colour ?? theme.ink, lineWidth: weight }).stroke(path);
  }

  drawPlayers(recording, walks, time) {
    const { pen, theme } = this, radius = this.width < 500 ? 7 : 9, taken = [];
    Object.assign(pen, { font: `700 ${radius + 2}px ${theme.font}`, textAlign: "center" });
    const dots = walks.map((walk) => {
      const spot = spotAt(recording, walk, time), [x, y] = this.place(spot), isHollow = this.isCovered(spot);
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      Object.assign(pen, { fillStyle: isHollow ? theme.paper : walk.colour }).fill();
      Object.assign(pen, { strokeStyle: isHollow ? walk.colour : theme.ink, lineWidth: isHollow ? 2.5 : 1 }).stroke();
      Object.assign(pen, { fillStyle: isHollow ? theme.ink : "#fff" }).fillText(walk.player + 1, x, y + 0.5);
      taken.push({ x, y, half: radius });
      return { x, y, name: recording.players[walk.player].slice(0, 24) };
    });
    Object.assign(pen, { font: `600 ${radius + 3}px ${theme.font}`, fillStyle: theme.ink, strokeStyle: theme.paper, lineWidth: 3 });
    for (const dot of dots) {
      const half = pen.measureText(dot.name).width / 2;
      const label = { x: Math.min(Math.max(dot.x, half), this.width - half), y: dot.y - 2 * radius, half };
      const overlaps = (other) => Math.abs(other.x - label.x) < other.half + half && Math.abs(other.y - label.y) < 1.6 * radius;
      if (taken.some(overlaps)) continue;
      taken.push(label);
      pen.strokeText(dot.name, label.x, label.y);
      pen.fillText(dot.name, label.x, label.y);
    }
  }
}
