/** Read one of the page's packed blocks, or return null if it has none of that name. */
async function unpack(id) {
  const packed = document.getElementById(id)?.textContent;
  if (!packed) return null;
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function formatNumber(value) {
  return value === null ? "-" : String(Number(value.toFixed(Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0)));
}

function formatRound({ phase, learned_from: before, decoy }) {
  return phase === "eval" ? `evaluation after ${before}` : `round ${before + 1}${decoy ? ", in the decoy" : ""}`;
}

function formatOutcome({ outcome, success, score }) {
  return outcome || (success === null ? `score ${formatNumber(score)}` : success ? "success" : "failure");
}

function formatLabel(label) {
  return label[0].toUpperCase() + label.slice(1).replaceAll("_", " ");
}

/** A heading over some text, or nothing if there is no text. */
function passage(title, text) {
  return text ? [element("h5", {}, title), element("p", { class: "words", dir: "auto" }, text)] : [];
}

function refusals(replies) {
  return replies.flatMap(({ text, reason }) => passage(`Invalid reply: ${reason}`, text || "(empty)"));
}

/** A board with the value of every move on it. */
class ValuedBoard {
  constructor(replay) {
    this.replay = replay;
    this.board = new Board(replay.look);
    const key = [["chosen", "◯", "chosen"], ["best", "★", "best"], ["greedy", "G", "greedy"]].map(([kind, mark, name]) =>
      element("span", { class: `${kind}-mark` }, element("b", {}, mark), name));
    const sides = `More is better for the player${replay.look.side && `, who is ${replay.look.side}`}.`;
    this.root = element("div", {}, this.board.root, element("p", { class: "key" }, ...key, element("span", {}, sides)));
  }

  show(number) {
    const { board, values } = this.replay.positions[number], move = this.replay.moves[number];
    this.board.show(board);
    const isAllAlike = new Set(Object.values(values)).size === 1;
    for (const [name, value] of Object.entries(values)) {
      const action = Number(name), isChosen = action === this.replay.played[number];
      const marks = [["best", "★", value === move.best_value && !isAllAlike], ["greedy", "G", action === move.greedy_action]].filter((mark) => mark[2]);
      const cell = this.board.cells[this.board.cellOf(action)];
      cell.append(element("span", { class: isChosen ? "value is-chosen" : "value" }, formatNumber(value),
        ...marks.map(([kind, mark]) => element("b", { class: `${kind}-mark` }, mark))));
      cell.ariaLabel += [`, value ${value}`, ...(isChosen ? ["chosen"] : []), ...marks.map(([kind]) => kind)].join(", ");
    }
  }

  describe(number) {
    const move = this.replay.moves[number];
    const values = [["Chosen", move?.value], ["best", move?.best_value], ["greedy", move?.greedy_value], ["regret", move?.regret]];
    return move ? values.map(([name, value]) => `${name} ${formatNumber(value)}`).join(", ") : "";
  }
}

/** What was sent to a model at one step, and what it answered. A part is an index into `pieces`. */
class Calls {
  constructor({ calls, pieces }) {
    Object.assign(this, { calls, pieces, summary: element("summary"), body: element("div") });
    this.root = element("details", { class: "calls" }, this.summary, this.body);
  }

  show(step, isEnd) {
    const own = this.calls.filter((call) => call.step === step || (isEnd && call.step === null));
    this.summary.textContent = `Model calls ${isEnd ? "after the last step" : "at this step"}: ${own.length}`;
    this.body.replaceChildren(...own.map(({ title, blocks }) =>
      element("section", {}, element("p", { class: "soft" }, title), ...blocks.flatMap((block) => this.block(...block)))));
  }

  block(heading, parts) {
    const attributes = { class: heading === "System" ? "words system" : "words", dir: "auto" };
    return [element("h5", {}, heading), element("p", attributes, ...parts.map((part) => this.piece(part)))];
  }

  piece(index) {
    const { text, picture } = this.pieces[index];
    return picture ? element("img", { src: picture, alt: "A picture in the request" }) : text;
  }
}

/** Steps through one episode. The slide after the last step shows how it ended. */
class Viewer {
  constructor(root, replay, frames, calls, command) {
    Object.assign(this, { root, replay, frames, command, timer: null });
    this.last = replay.steps.length;
    this.board = replay.look && replay.positions.length ? new ValuedBoard(replay) : null;
    this.map = replay.trail ? new TrailMap(replay.trail, replay.maps) : null;
    this.sight = element("div", {}, ...(this.board ? [this.board.root] : []));
    this.words = element("div", { class: "step" });
    this.calls = calls && new Calls(calls);
    const columns = this.map ? [[this.sight, this.words], [this.map.root]] : [[this.sight], [this.words]];
    const hasFilm = this.board || this.map || typeof frames?.[0] === "object";
    root.replaceChildren(
      this.header(),
      this.controls(),
      element("div", { class: this.board ? "columns on-a-board" : "columns" }, ...columns.map((own) => element("div", {}, ...own))),
      ...(this.calls ? [this.calls.root] : []),
      ...passage("Why the agent did not finish the episode, which counts as lost", replay.failure),
      ...passage("Why the agent did not learn from the episode, or did not save", replay.learning_failure),
      ...passage("Instruction", replay.instruction),
      ...passage("What it noted before the episode, and learned after it", replay.lesson),
      ...refusals(replay.invalid_replies),
      ...(command ? Viewer.howTo(`For a page of its own${replay.has_calls ? " with every model call and its pictures" : ""}${hasFilm ? ", a .gif or an .mp4" : ""}`, command) : []),
    );
    root.onkeydown = (event) => this.press(event);
    this.show(0);
  }

  static howTo(purpose, command) {
    return [element("h5", {}, `${purpose}, run this in the report's folder`), element("code", { class: "command" }, command)];
  }

  header() {
    const { agent, player, success, labels, meanings } = this.replay;
    const jumps = Object.entries(labels).map(([label, steps]) => {
      const button = element("button", { class: "badge bad", title: `${meanings[label]} Go to the next.` }, `${formatLabel(label)} →`);
      button.onclick = () => this.go(steps.find((step) => step > this.step) ?? steps[0]);
      return button;
    });
    const outcome = element("span", { class: success ? "badge good" : "badge" }, formatOutcome(this.replay));
    return element("header", {}, element("h4", {}, `${agent} · ${player} · ${formatRound(this.replay)}`), outcome, ...jumps);
  }

  controls() {
    const button = (text, attributes, onclick) => Object.assign(element("button", attributes, text), { onclick });
    this.slider = element("input", { type: "range", min: 0, max: this.last, "aria-label": "Step" });
    this.slider.oninput = () => this.go(this.slider.valueAsNumber);
    this.counter = element("output");
    this.playButton = button("Play", { class: "play" }, () => (this.timer ? this.stop() : this.play()));
    const flagged = [...new Set(Object.values(this.replay.labels).flat())];
    const ticks = element("div", {}, ...flagged.map((step) => element("i", { style: `left: ${(100 * step) / this.last}%` })));
    return element("div", { class: "controls" },
      button("←", { "aria-label": "Previous step" }, () => this.go(this.step - 1)),
      button("→", { "aria-label": "Next step" }, () => this.go(this.step + 1)),
      this.playButton, element("div", { class: "timeline" }, this.slider, ticks), this.counter);
  }

  press(event) {
    const step = { ArrowLeft: this.step - 1, ArrowRight: this.step + 1, Home: 0, End: this.last }[event.key];
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.go(step);
  }

  play() {
    if (this.step === this.last) this.show(0);
    this.playButton.textContent = "Pause";
    this.timer = setInterval(() => (this.step < this.last ? this.show(this.step + 1) : this.stop()), this.board ? 1100 : 220);
  }

  stop() {
    clearInterval(this.timer);
    this.timer = null;
    this.playButton.textContent = "Play";
  }

  go(step) {
    this.stop();
    this.show(Math.min(Math.max(step, 0), this.last));
  }

  show(step) {
    const start = step ? this.replay.steps[step - 1].end : 0;
    this.step = this.slider.value = step;
    this.counter.textContent = step < this.last ? `${step + 1} / ${this.last}` : "End";
    this.board?.show(start);
    this.map?.show(start);
    this.calls?.show(step, step === this.last);
    if (!this.board) this.sight.replaceChildren(this.seen(step));
    const ending = passage("Outcome", formatOutcome(this.replay));
    this.words.replaceChildren(...(step < this.last ? this.decision(step, start) : ending));
  }

  seen(step) {
    const frame = this.frames?.[step];
    if (frame === undefined) {
      return element("p", { class: "absent" }, this.replay.no_frames || "This file has no room for these frames. The command below rebuilds them.");
    }
    if (typeof frame === "string") return element("div", {}, element("h5", {}, "Observation"), element("pre", {}, frame));
    return element("div", { class: "views" }, ...Object.entries(frame).map(([name, src]) =>
      element("figure", {}, element("img", { src, alt: `The ${name} view`, decoding: "sync" }), element("figcaption", {}, name))));
  }

  decision(step, start) {
    const { action, note, fallback, invalid_replies, end } = this.replay.steps[step], seconds = this.replay.seconds[step];
    const blocked = this.replay.trail?.blocked.filter((entry) => start < entry && entry <= end).length;
    const remarks = [
      fallback && "a fallback, not its own choice",
      blocked && `${blocked} ineffective`,
      seconds !== undefined && `after ${seconds.toFixed(1)} s`,
    ].filter(Boolean);
    const failures = Object.keys(this.replay.labels).filter((label) => this.replay.labels[label].includes(step));
    return [
      ...passage("Action", remarks.length ? `${action} (${remarks.join("; ")})` : action),
      ...passage("Values", this.board?.describe(start)),
      ...failures.flatMap((label) => passage(formatLabel(label), this.replay.meanings[label])),
      ...passage("Reasoning", note),
      ...refusals(invalid_replies),
    ];
  }
}
