// Draws the guilds whose names hold what is typed.
{
  const box = document.currentScript.parentElement;
  const { guilds, periods, colours, least, thin } = JSON.parse(box.querySelector("script").textContent);
  const plain = (text) => text.normalize("NFKD").replace(/[\s\u0300-\u036f]/g, "").toLowerCase();
  const titles = guilds.map(([title]) => plain(title));
  const mostShown = 6;

  const element = (tag, style, ...children) => {
    const made = document.createElement(tag);
    made.style.cssText = style;
    made.append(...children);
    return made;
  };

  const bar = (period, [, sightings, ...percents] = []) => {
    const pieces = percents.map((percent, index) => element("div", `flex:${percent};background:${colours[index]}`));
    const look = sightings ? `opacity:${sightings < least ? thin : 1}` : "border-bottom:1px dashed #8a94a1";
    const made = element("div", `flex:1;display:flex;flex-direction:column-reverse;${look}`, ...pieces);
    const mixture = percents.flatMap((percent, index) => (percent ? [`archetype ${index + 1}: ${percent}%`] : []));
    made.title = [period, sightings ? `sightings: ${sightings}` : "not seen", ...mixture].join("\n");
    return made;
  };

  const card = ([title, rows]) => {
    const isUntimed = rows[0][0] === periods.length - 1;
    const shown = isUntimed ? periods.slice(-1) : periods.slice(0, -1);
    const bars = shown.map((period) => bar(period, rows.find(([place]) => periods[place] === period)));
    const sightings = rows.reduce((sum, row) => sum + row[1], 0).toLocaleString("en");
    const span = isUntimed ? "" : `${[...new Set([shown[0], shown.at(-1)])].join(" to ")}; `;
    const caption = element("p", "color:var(--muted)", `${span}sightings: ${sightings}`);
    const gap = shown.length > 60 ? 0 : 2;
    return element("div", "", element("b", "", title), element("div", `display:flex;gap:${gap}px;height:110px`, ...bars), caption);
  };

  box.querySelector("input").addEventListener("input", ({ target }) => {
    const wanted = plain(target.value);
    const rank = (index) => (titles[index] === wanted || titles[index].startsWith(`${wanted}(`) ? 0 : titles[index].startsWith(wanted) ? 1 : 2);
    const found = wanted ? [...titles.keys()].filter((index) => titles[index].includes(wanted)) : [];
    const first = found.sort((one, other) => rank(one) - rank(other)).slice(0, mostShown);
    box.querySelector(".cards").replaceChildren(...first.map((index) => card(guilds[index])));
    const more = found.length > mostShown ? `The first ${mostShown} of ${found.length.toLocaleString("en")} guilds.` : "";
    box.querySelector("[role=status]").textContent = wanted && !found.length ? "No guild here has such a name." : more;
  });
}
