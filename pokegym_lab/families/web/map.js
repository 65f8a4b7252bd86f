/** The path of an episode from above. North is up, so a point is drawn at (x, -z). */
class TrailMap {
  static PRESS_A = 7;

  constructor(trail, maps = {}) {
    this.trail = trail;
    this.maps = maps;
    this.picture = TrailMap.shape("svg", { role: "img", "aria-label": "The path from above" });
    const key = [["#1f5fbf", "━", "path"], ["#d3221a", "✕", "ineffective move"], ["#17754a", "●", "goal"]];
    const shown = key.slice(0, Object.values(maps).some(Boolean) ? 3 : 2).map(([colour, mark, name]) =>
      element("span", { style: `--colour: ${colour}` }, element("b", {}, mark), name));
    this.root = element("div", {}, this.picture, element("p", { class: "key" }, ...shown));
  }

  static shape(tag, attributes, ...children) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  /** Show the place that the player is in at this entry of the trail. */
  show(now) {
    const { x, z, places, headings, blocked } = this.trail, { shape } = TrailMap;
    const map = this.maps[places[now]], entries = [...x.keys()].filter((entry) => places[entry] === places[now]);
    const [west, south, east, north] = this.frame(entries, map), unit = Math.max(east - west, north - south) / 100;
    const cross = (entry) => `M${x[entry] - unit} ${-z[entry] - unit}l${2 * unit} ${2 * unit}m0 ${-2 * unit}l${-2 * unit} ${2 * unit}`;
    const arrow = headings[now] === null ? "M-1.5-1.5h3v3h-3z" : "M0-3.2L2.2 2.2 0 1-2.2 2.2z";
    this.picture.setAttribute("class", map ? "map" : "map bare");
    this.picture.setAttribute("viewBox", `${west} ${-north} ${east - west} ${north - south}`);
    this.picture.replaceChildren(
      ...(map ? this.scenery(map, unit) : []),
      shape("path", { class: "to-come", d: this.path(entries) }),
      shape("path", { class: "so-far", d: this.path(entries.filter((entry) => entry <= now)) }),
      shape("circle", { class: "start", cx: x[entries[0]], cy: -z[entries[0]], r: 1.2 * unit }),
      shape("path", { class: "blocked", d: blocked.filter((entry) => places[entry] === places[now]).map(cross).join("") }),
      shape("path", { class: "player", d: arrow, transform: `translate(${x[now]} ${-z[now]}) rotate(${headings[now] ?? 0}) scale(${unit})` }),
    );
  }

  /** A square that holds the path and the goals, with some room around them. */
  frame(entries, map) {
    const points = [
      ...entries.map((entry) => [this.trail.x[entry], this.trail.z[entry]]),
      ...(map?.quest ?? []),
      ...(map?.goals ?? []).flatMap((box) => [box.slice(0, 2), box.slice(2)]),
      ...(map && this.trail.places[entries[0]] ? [map.bounds.slice(0, 2), map.bounds.slice(2)] : []),
    ];
    const [[west, east], [south, north]] = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...points.map((point) => point[axis]))));
    const span = Math.max(east - west, north - south), isOutdoors = map && !this.trail.places[entries[0]];
    const half = (isOutdoors ? span / 2 + 9 : 0.55 * span) || 1, [middleX, middleZ] = [(west + east) / 2, (south + north) / 2];
    return [middleX - half, middleZ - half, middleX + half, middleZ + half];
  }

  /** A door or a ladder is no walk, so the line is lifted there. */
  path(entries) {
    const { x, z, commands } = this.trail;
    const isWalked = (entry, number) => number && commands[entry] !== TrailMap.PRESS_A;
    return entries.map((entry, number) => `${isWalked(entry, number) ? "L" : "M"}${x[entry]} ${-z[entry]}`).join("");
  }

  scenery({ picture, bounds, signs, quest, goals }, unit) {
    const { shape } = TrailMap, box = ([west, south, east, north]) => ({ x: west, y: -north, width: east - west, height: north - south });
    return [
      shape("image", { href: picture, ...box(bounds) }),
      ...goals.map((goal) => shape("rect", { class: "goal", ...box(goal) })),
      ...signs.map(([x, z, name]) => shape("text", { class: "sign", x, y: -z, "font-size": Math.min(3 * unit, 1.4) }, name)),
      ...quest.flatMap(([x, z, name]) => [
        shape("circle", { class: "stage", cx: x, cy: -z, r: 2.4 * unit }),
        shape("text", { x, y: -z, "font-size": (name.length > 1 ? 2.4 : 3.2) * unit }, name),
      ]),
    ];
  }
}
