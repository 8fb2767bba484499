// The Review view. Fish are indexed from 0 here, and numbered from 1 in a correction.

import { drawMatrix, drawTimeline, indexCharts } from "./charts.js";
import { $, call, clock, element, explain, fishBadge, fixed, onKeys, showTrouble, sleep } from "./page.js";
import { Player } from "./player.js";
import { PullScale, drawShoal } from "./shoal.js";
import { Stage } from "./stage.js";
import { StateBands } from "./states.js";

const CHART_S = 10; // on either side of the frame
const CLOSE_UP_PX = 420; // of the camera's picture, around an encounter
const NEXT_OVERLAY = { all: "fish", fish: "none", none: "all" };
const HINT = "← → a frame, Shift a second · O thins the overlay · wheel zooms, drag moves, F fits";

const session = await call("describe");
const stage = new Stage($("stage"), session.size, session.outline);
const [charts, bands, scale] = [indexCharts(session), new StateBands(session.colours), new PullScale()];
const player = new Player(session, draw, (error) => showTrouble(explain(error)));
let [ledger, current, spanStart, placing] = [{ corrections: [], encounters: [] }, -1, null, false];
let overlay = "all";
let queue = Promise.resolve(); // keys act in the order in which they were pressed, each on the frame it led to

const chosen = () => ["fish", "other"].map((id) => Number($(id).value));
const badge = (fish) => fishBadge(session.colours, fish);
const timeOf = (frame) => (frame / session.frames) * session.duration_s;
const inTurn = (action) => (event) => (queue = queue.then(() => action(event)));

function draw() {
  const { shown, stretch } = player;
  if (!shown) return;
  const { network, trail, time_s: now } = shown;
  const marks = new Map(chosen().map((fish) => [fish, ""]));
  scale.update(network);
  stage.picture = shown.picture;
  const drawn = { trail: overlay === "none" ? [] : trail, network: overlay === "all" ? network : null };
  stage.overlay = (pen, place) => drawShoal(pen, place, { tank: session, ...drawn, scale, marks });
  stage.draw();
  const span = [now - CHART_S, now + CHART_S];
  const nearby = stretch.points.find(({ time_s: time }) => Math.abs(time - now) < 0.1); // for its entropies
  for (const chart of charts) chart.draw(stretch.points, span, { influence: [], ...nearby, ...network }, now);
  bands.draw(stretch, span, now);
  drawMatrix($("matrix"), session.colours, network, scale);
  drawTimeline($("timeline"), session.periods, session.duration_s, now, [
    ...ledger.encounters.filter(({ doubt }) => doubt).map(({ time_s: time }) => [time, "#f0b445"]),
    ...ledger.corrections.map(({ frame }) => [timeOf(frame), "#4cc29a"]),
  ]);
  $("clock").textContent = `${clock(now, 2)} / ${clock(session.duration_s)}`;
  if (document.activeElement !== $("frame")) $("frame").value = shown.frame;
  $("play").firstChild.textContent = player.playing ? "Pause" : "Play";
  $("hint").textContent = hint(shown);
}

function hint({ picture }) {
  if (placing) return `Click where fish ${chosen()[0] + 1} is. Esc cancels.`;
  if (spanStart !== null) return `The span begins at frame ${spanStart}. At its end, X excludes fish ${chosen()[0] + 1}, and Shift+X every fish. Esc cancels.`;
  return session.filmed && !picture ? "This frame was not filmed." : HINT;
}

function list(newest) {
  ledger = newest;
  const row = (properties, time, ...content) =>
    element("li", {}, element("button", properties, element("time", {}, clock(time, 1)), ...content));
  $("doubts").textContent = session.imported ? "An import's encounters aren't scored" : `Doubtful encounters: ${ledger.unsettled || "none"} left`;
  $("encounters").replaceChildren(
    ...ledger.encounters.map(({ fish, other, doubt, time_s: time }, k) => {
      const properties = { className: doubt ? "" : "settled", ariaCurrent: k === current, onclick: inTurn(() => visit(k)) };
      return row(properties, time, badge(fish), badge(other), doubt ? ` doubt ${fixed(doubt, 2)}` : " settled");
    }),
  );
  $("encounters").children[current]?.scrollIntoView({ block: "nearest" });
  $("corrections").replaceChildren(
    ...ledger.corrections.map((each) => row({ onclick: () => go(each.frame) }, timeOf(each.frame), ...describe(each))).reverse(),
    ...session.events.map(({ time_s: time, text }) => row({ onclick: () => go(time * session.fps) }, time, text)),
  );
  $("undo").disabled = !ledger.corrections.length;
  $("next").disabled = !ledger.encounters.length;
  $("confirm").disabled = !ledger.encounters[current]?.doubt;
}

function describe({ kind, fish, other, frame, last_frame: last }) {
  const who = [fish, other].filter(Boolean).map((number) => badge(number - 1));
  const what = { swap: "swapped", confirm: "confirmed", move: "moved", exclude: `excluded, ${last - frame + 1} frames` };
  return [...(who.length ? who : ["all"]), ` ${what[kind]}`];
}

function go(frame) {
  player.playing = false;
  return player.seek(frame);
}

async function visit(place) {
  const { fish, other, frame } = ledger.encounters[(current = place)];
  [$("fish").value, $("other").value] = [fish, other];
  list(ledger);
  await go(frame);
  for (let tries = 0; !player.arrived && tries < 100; tries++) await sleep(20);
  const where = player.shown.trail.flatMap((row) => [row[fish], row[other]]).findLast(([x]) => x !== null);
  if (where) stage.look(where, Math.max(stage.zoom, stage.box.clientWidth / CLOSE_UP_PX));
}

// To the next encounter that is still in doubt, or else simply to the next.
function step(by) {
  const count = ledger.encounters.length;
  const order = ledger.encounters.map((_, k) => (Math.max(current, by < 0 ? 0 : -1) + by * (k + 1) + 2 * count) % count);
  if (count) return visit(order.find((place) => ledger.encounters[place].doubt) ?? order[0]);
}

async function correct(action) {
  player.playing = false;
  try {
    list(await call("correct", action));
    showTrouble();
    await player.refresh();
  } catch (error) {
    showTrouble(explain(error));
  }
}

function choose(fish) {
  if (fish >= session.colours.length || fish === chosen()[0]) return;
  [$("fish").value, $("other").value] = [fish, chosen()[0]];
  draw();
}

// What is on show is what the reviewer judged. During a seek, that is the frame that they asked for.
const here = () => (player.playing ? player.shown.frame : player.wanted);

function move(point) {
  placing = !point;
  return point ? correct({ kind: "move", fish: chosen()[0] + 1, frame: here(), x_px: point[0], y_px: point[1] }) : draw();
}

function exclude({ shiftKey: everyone }) {
  if (spanStart === null) return (spanStart = here()), draw();
  const [frame, last] = [spanStart, here()].sort((a, b) => a - b);
  spanStart = null;
  return correct({ kind: "exclude", fish: everyone ? null : chosen()[0] + 1, frame, last_frame: last });
}

const actions = {
  swap: () => correct({ kind: "swap", fish: chosen()[0] + 1, other: chosen()[1] + 1, frame: here() }),
  confirm() {
    const { fish, other, frame, doubt } = ledger.encounters[current] ?? {};
    if (doubt) return correct({ kind: "confirm", fish: fish + 1, other: other + 1, frame });
  },
  move: () => move(stage.pointer),
  exclude,
  next: () => step(1),
  undo: () => correct({ kind: "undo" }),
  play: () => void (player.playing ? go(here()) : player.play()),
};
for (const [id, action] of Object.entries(actions)) $(id).onclick = actions[id] = inTurn(action);
const skip = (by) => inTurn(({ shiftKey }) => void go(player.wanted + by * (shiftKey ? session.fps : 1)));
onKeys({
  ...stage.keys,
  ...{ s: actions.swap, c: actions.confirm, m: actions.move, x: actions.exclude, u: actions.undo, " ": actions.play },
  ...{ n: actions.next, p: inTurn(() => step(-1)), arrowleft: skip(-1), arrowright: skip(1) },
  o: () => ((overlay = NEXT_OVERLAY[overlay]), draw()),
  ...{ home: () => go(0), end: () => go(session.frames), escape: () => (([spanStart, placing] = [null, false]), draw()) },
  ...Object.fromEntries([..."1234567890"].map((digit, fish) => [digit, inTurn(() => choose(fish))])),
});
stage.onClick = inTurn((point) => {
  if (placing) return move(point);
  const distances = player.shown.trail.at(-1).map(([x, y]) => (x === null ? Infinity : Math.hypot(x - point[0], y - point[1])));
  if (Math.min(...distances) * stage.zoom < 40) choose(distances.indexOf(Math.min(...distances)));
});
$("timeline").onpointerdown = $("timeline").onpointermove = (event) => {
  if (!event.buttons) return;
  $("timeline").setPointerCapture(event.pointerId);
  go((event.offsetX / $("timeline").clientWidth) * session.frames);
};
$("frame").onchange = () => (go($("frame").valueAsNumber), $("frame").blur());
for (const [k, id] of ["fish", "other"].entries()) {
  $(id).append(...session.colours.map((_, fish) => new Option(fish + 1, fish, false, fish === k)));
  $(id).onchange = draw;
}
$("done").onclick = inTurn(async () => {
  player.playing = false;
  await call("finish").catch(explain);
  $("title").textContent = "Finished. You can close this page.";
  document.body.inert = true;
});
window.addEventListener("resize", draw);

$("title").textContent = `${session.folder} · ${session.imported ? "imported" : session.tracks} tracks`;
showTrouble(session.notice);
await call("ledger").then(list, (error) => showTrouble(explain(error)));
go(0);
