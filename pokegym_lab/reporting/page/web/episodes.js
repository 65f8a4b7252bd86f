/** The list of episodes. A link such as #episodes?agent=random&first=0&last=4 sets its filters. */
class Episodes {
  static SHOWN = 200;

  constructor(episodes) {
    const depth = ({ row }) => ["replay", "frames"].filter((kind) => document.getElementById(`${kind}-${row}`)).length;
    // Those that can be watched come first.
    this.episodes = episodes.map((each) => ({ ...each, depth: depth(each) })).sort((a, b) => b.depth - a.depth || a.row - b.row);
    this.root = document.getElementById("viewer");
    this.form = document.getElementById("filters");
    this.form.onchange = () => this.search();
    this.form.onsubmit = (event) => event.preventDefault();
    this.follow(location.hash);
    addEventListener("hashchange", () => location.hash.includes("?") && this.follow(location.hash));
    // A link that is followed a second time changes no hash.
    addEventListener("click", (event) => {
      const hash = event.target.closest("a")?.hash;
      if (hash?.includes("?") && hash === location.hash) this.follow(hash);
    });
  }

  follow(hash) {
    const query = new URLSearchParams(hash.split("?")[1]);
    if (query.has("first")) query.set("round", `${query.get("first")}-${query.get("last")}`);
    if (query.has("phase")) query.set("round", "eval");
    this.layOutFilters(query);
    this.search();
    if (!hash.includes("?")) return;
    document.getElementById("episodes").scrollIntoView();
    this.root.focus({ preventScroll: true });
  }

  layOutFilters(query) {
    const values = (read) => [...new Set([...this.episodes].sort((a, b) => a.row - b.row).flatMap(read))].map(String);
    const rounds = values((each) => (each.phase === "eval" ? "eval" : `${each.learned_from}-${each.learned_from}`));
    const formatSpan = (span) => (span === "eval" ? "evaluation" : [...new Set(span.split("-").map((end) => Number(end) + 1))].join(" to "));
    const filters = [
      ["env", "Game", values((each) => each.env)],
      ["agent", "Agent", values((each) => each.agent)],
      ["task", "Task", values((each) => each.task)],
      ["trial", "Trial", values((each) => each.trial)],
      ["round", "Round", rounds, formatSpan],
      ["label", "Failure", values((each) => each.labels), formatLabel],
      ["scored", "Counted in the tables", values((each) => each.scored), (flag) => (flag === "1" ? "yes" : "no")],
    ];
    this.form.replaceChildren(...filters.map(([name, title, known, format = String]) => {
      const chosen = query.get(name) ?? "", offered = [...new Set([...known, chosen])].filter(Boolean);
      const select = element("select", { name }, element("option", { value: "" }, "any"),
        ...offered.map((value) => element("option", { value }, format(value))));
      select.value = chosen;
      return element("label", offered.length > (name === "label" ? 0 : 1) ? {} : { hidden: "" }, title, select);
    }));
  }

  search() {
    const { round, label, ...exact } = Object.fromEntries(new FormData(this.form)), [first, last] = round.split("-").map(Number);
    const isInRound = ({ phase, learned_from: before }) => (round === "eval" ? phase === "eval" : phase === "learn" && first <= before && before <= last);
    const found = this.episodes.filter((each) =>
      Object.entries(exact).every(([name, value]) => !value || String(each[name]) === value)
      && (!label || each.labels.includes(label)) && (!round || isInRound(each)));
    this.list(found);
    this.root.hidden = !found.length;
    if (found.length) this.open(found[0]);
  }

  static player({ participant, played, trial }) {
    return participant ? `participant ${participant}` : `${played ? `${played}, ` : ""}trial ${trial}`;
  }

  list(found) {
    const cells = (tag, texts) => texts.map((text) => element(tag, { class: "name" }, text));
    this.rows = new Map(found.slice(0, Episodes.SHOWN).map((each) => {
      const failures = each.labels.map(formatLabel).join(", ");
      const button = element("button", {}, ["command", "replay", "replay with frames"][each.depth]);
      const texts = [button, each.agent, Episodes.player(each), formatRound(each), formatOutcome(each), String(each.steps), failures];
      const row = element("tr", {}, ...cells("td", texts));
      row.onclick = () => this.open(each).then(() => { this.root.scrollIntoView({ block: "nearest" }); this.root.focus({ preventScroll: true }); });
      return [each, row];
    }));
    const head = element("thead", {}, element("tr", {}, ...cells("th", ["Open", "Agent", "Trial", "Round", "Outcome", "Steps", "Failures"])));
    const table = element("div", { class: "scrolls" }, element("table", {}, head, element("tbody", {}, ...this.rows.values())));
    const more = found.length > Episodes.SHOWN ? ` These are the first ${Episodes.SHOWN}: narrow the filters to see others.` : "";
    const count = `${found.length.toLocaleString("en")} ${found.length === 1 ? "episode matches" : "episodes match"}.${more}`;
    document.getElementById("list").replaceChildren(...(found.length ? [table] : []), element("p", { class: "soft", role: "status" }, count));
  }

  async open(episode) {
    this.wanted = episode;
    const [replay, frames, calls] = await unpackEpisode(episode.row);
    if (this.wanted !== episode) return;
    for (const [each, row] of this.rows) row.ariaCurrent = each === episode ? "true" : null;
    this.viewer?.stop();
    const command = `pokegym replay ${episode.folder} --episode ${episode.episode} --out episode.html`;
    this.viewer = replay && new Viewer(this.root, replay, frames, calls, command);
    if (replay) return;
    const title = `${episode.agent} · ${Episodes.player(episode)} · ${formatRound(episode)}`;
    this.root.onkeydown = null;
    this.root.replaceChildren(element("h4", {}, title), ...Viewer.howTo("This file has no room for its replay. To get it", command));
  }
}

function unpackEpisode(row) {
  return Promise.all(["replay", "frames", "calls"].map((kind) => unpack(`${kind}-${row}`)));
}

(async () => {
  const listed = await unpack("listed"), root = document.getElementById("viewer");
  if (listed) return new Episodes(listed);
  new Viewer(root, ...(await unpackEpisode(0)), "");
  root.focus({ preventScroll: true });
})();
