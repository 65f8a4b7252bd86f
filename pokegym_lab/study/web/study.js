"use strict";
// The server holds all the state, and replies to every request with the whole view.

const REPLY_DELAY = 450; // Lets a person see their own move before the reply to it.
const RETRY_DELAY = 1000, PATIENCE = 20000;
// Anywhere but in the lab, handing the browser over would be a second try at the screening question.
const IS_SHARED = new URLSearchParams(location.search).has("shared");
const OUTCOMES = { won: "You won!", drawn: "A draw.", lost: "You lost." };

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let view = {}, board = null, isBusy = false, shownAt = 0;

function notify(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

/** Asks until the server answers. That is safe, because a request that arrives twice counts once. */
async function ask(route, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (;; await pause(RETRY_DELAY)) {
    try {
      const response = await fetch(`api/${route}?participant=${view.code ?? ""}`, { ...post, signal: AbortSignal.timeout(PATIENCE) });
      if (response.status < 500) {
        const reply = await response.json();
        notify(response.ok ? "" : reply.detail);
        return response.ok ? reply : null;
      }
    } catch {
      // The server is down, or something in between has answered for it.
    }
    notify("The connection was lost. Trying again… Keep this page open, and nothing will be lost.");
  }
}

/** One thing at a time: whatever is pressed meanwhile is dropped. */
async function send(route, body, present = show) {
  if (isBusy) return;
  isBusy = true;
  const next = await ask(route, body);
  if (next) await present(next);
  isBusy = false;
}

function show(next) {
  const isNewStage = next.stage !== view.stage, isNewGame = isNewStage || next.game !== view.game;
  if (isNewGame || next.turn !== view.turn) shownAt = performance.now();
  view = next;
  for (const section of all("section")) section.hidden = section.id !== view.stage;
  for (const field of all("[data-field]")) field.textContent = view[field.dataset.field] ?? "";
  for (const list of all(".rules")) list.replaceChildren(...(view.rules ?? []).map((rule) => element("li", {}, rule)));
  byId("game-count").textContent = view.games === 1 ? "1 game" : `${view.games} games`;
  byId("hand-over").hidden = !IS_SHARED || !["done", "screened_out"].includes(view.stage);
  document.querySelector("footer").hidden = !view.code;
  if (isNewStage) scrollTo(0, 0);
  if (view.stage === "playing") showGame(isNewGame);
  else if (isNewStage) byId(view.stage).querySelector("h1").focus();
}

function showGame(isNewGame) {
  if (isNewGame) {
    board = new Board(view.look, move);
    byId("board").replaceChildren(board.root);
  }
  const before = view.before_reply.flat();
  const replies = view.board.flat().flatMap((piece, cell) => (piece && !before[cell] ? [cell] : []));
  showBoard(view.board, view.legal, replies, describeTurn(replies.length));
  byId("game-number").textContent = `Game ${view.game + 1} of ${view.games}`;
  Object.assign(byId("progress"), { max: view.games, value: view.game + Boolean(view.outcome) });
  byId("next").textContent = view.game + 1 < view.games ? "Next game" : "Finish";
  byId("next").hidden = !view.outcome;
  if (view.outcome) byId("next").focus({ preventScroll: true });
  else if (isNewGame) board.moveCursor(board.cursor, true);
}

function showBoard(pieces, legal, fresh, status) {
  board.show(pieces, legal, fresh);
  const count = (side) => pieces.flat().filter((piece) => piece === side).length;
  byId("status").textContent = status;
  byId("sides").textContent = view.look.caption.replace("{yours}", count(1)).replace("{theirs}", count(-1));
}

function describeTurn(replies) {
  if (view.outcome) return OUTCOMES[view.outcome];
  if (view.turn > 0 && replies === 0) return "The computer had to pass. Your turn.";
  return replies > 1 ? "You had to pass. Now it is your turn." : "Your turn.";
}

function move(action) {
  const { game, turn } = view, seconds = Math.round(performance.now() - shownAt) / 1000;
  send("move", { game, turn, action, seconds }, async (next) => {
    const hasReply = next.stage === "playing" && String(next.board) !== String(next.before_reply);
    if (hasReply && next.game === game && next.turn === turn + 1) {
      showBoard(next.before_reply, [], [], "The computer is moving…");
      await pause(REPLY_DELAY);
    }
    show(next);
  });
}

const CONFIRMED = { confirmed: true };
const BUTTONS = {
  agree: () => send("consent", CONFIRMED),
  decline: () => isBusy || show({ stage: "declined" }),
  yes: () => send("answer", { answer: "yes" }),
  no: () => send("answer", { answer: "no" }),
  start: () => send("begin", { game: 0 }),
  next: () => send("begin", { game: view.game + 1 }),
  leave: () => send("leave", CONFIRMED),
  withdraw: async () => {
    while (isBusy) await pause(50); // Unlike a move, this must never be dropped.
    send("withdraw", CONFIRMED, () => show({ stage: "withdrawn" }));
  },
};
// The second click of a double click would land on whatever the next page has in that place.
for (const [id, act] of Object.entries(BUTTONS)) byId(id).addEventListener("click", (event) => event.detail < 2 && act());
for (const button of all("[data-opens]")) button.addEventListener("click", () => byId(button.dataset.opens).showModal());
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

// Another tab may have played on meanwhile.
document.addEventListener("visibilitychange", () => !document.hidden && view.code && send("view"));
send("view");
