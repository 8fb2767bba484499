// The Live view. It asks for the newest state whenever it is ready for one, so it never builds a backlog.

import { Chart, SOCIAL, drawMatrix, drawTimeline, indexCharts } from "./charts.js";
import { Health } from "./health.js";
import { $, LOST, call, clock, decodePicture, element, explain, fishBadge, fixed, onKeys, showTrouble, sleep } from "./page.js";
import { PullScale, drawShoal } from "./shoal.js";
import { Stage } from "./stage.js";

const PERIOD_MS = 80;
const PICTURES_PER_CHART = 3; // the browser may share its cores with the trial
const CHART_S = 30;
const TRAIL_S = 1;
const CONFIRM_MS = 3000;
const PHASES = { starting: "Starting", waiting: "Ready", running: "Recording", paused: "Paused", ending: "Ending" };

const trial = await call("describe");
const stage = new Stage($("stage"), trial.size, trial.outline);
const [scale, health] = [new PullScale(), new Health(trial)];
const charts = [
  ...indexCharts(trial),
  new Chart("Leader signal", [{ name: "Confidence", colour: SOCIAL, of: (point) => point.leader_confidence }], 1),
];
let [rig, history, trail, acknowledged] = [{ phase: "starting", paused_s: 0, events: [] }, [], [], new Set()];
let [noteBegan, refusal, listed, pictures] = [null, null, "", 0];

const alarms = () => rig.events.filter(({ kind }) => kind === "warning" || kind === "failed").map(({ text }) => text);

// A long banner would crowd out the tank.
const newest = (texts) => (texts.length > 3 ? [`${texts.length - 2} earlier warnings are in the list.`, ...texts.slice(-2)] : texts);

function show(snapshot, picture) {
  const { glimpse, network, stimulus } = snapshot;
  rig = snapshot.rig ?? rig;
  if (glimpse) trail = [...trail.filter((old) => Math.abs(glimpse.time_s - old.time_s) < TRAIL_S), glimpse];
  if (network && network.seq !== history.at(-1)?.seq) {
    history = [...history.filter((old) => network.time_s - old.time_s < CHART_S + 1), network];
    scale.update(network);
  }
  const [target, leader] = [stimulus?.field.target ?? -1, network?.leader ?? -1];
  const marks = new Map([[leader, "leader"], [target, leader === target ? "leader, target" : "target"]]);
  stage.picture = picture ?? stage.picture;
  stage.overlay = (pen, place) => {
    pen.fillStyle = "rgb(6 8 9 / 0.3)"; // a bright floor would light up the room
    pen.fillRect(0, 0, stage.box.clientWidth, stage.box.clientHeight);
    drawShoal(pen, place, { tank: trial, trail: trail.map((each) => each.positions_px), network, scale, marks });
  };
  stage.draw();
  if (pictures++ % PICTURES_PER_CHART === 0 || !glimpse) showNumbers(network, stimulus);

  const readouts = Object.entries(health.assess(snapshot, rig.phase === "running" || rig.phase === "paused"));
  for (const [id, [text, trouble]] of readouts) Object.assign($(id), { textContent: text, className: trouble ? "bad" : "" });
  const unseen = alarms().filter((text) => !acknowledged.has(text));
  $("acknowledge").hidden = !unseen.length;
  showTrouble(refusal, ...newest(unseen), ...readouts.map(([, [, trouble]]) => trouble));
  showPhase(rig.phase, rig.phase === "running" && !trial.live ? "Replaying" : PHASES[rig.phase]);
  listEvents();
}

function showNumbers(network, stimulus) {
  const now = network?.time_s ?? 0;
  for (const chart of charts) chart.draw(history, [Math.max(now - CHART_S, 0), Math.max(now, CHART_S)], network);
  drawMatrix($("matrix"), trial.colours, network, scale);
  const elapsed = Math.max(now - rig.paused_s, 0);
  drawTimeline($("timeline"), trial.periods, trial.duration_s ?? elapsed + 1, elapsed);
  $("clock").textContent = clock(elapsed) + (trial.duration_s ? ` / ${clock(trial.duration_s)}` : "");
  $("leader").replaceChildren(network?.leader >= 0 ? fishBadge(trial.colours, network.leader) : "none is clear");
  $("stimulus").replaceChildren(...describe(stimulus));
}

function describe(stimulus) {
  if (!stimulus) return ["–"];
  const { kind, visible, target, speed_deg_s: speed, clockwise } = stimulus.field;
  if (!visible) return [`${stimulus.condition}: blank`];
  if (kind === "rotation") return [`${stimulus.condition}: ${fixed(speed, 1)}°/s ${clockwise ? "↻" : "↺"}`];
  return [`${stimulus.condition}: patch`, ...(target === null ? [] : [" under ", fishBadge(trial.colours, target)])];
}

function showPhase(phase, text) {
  Object.assign($("phase"), { className: `phase ${phase}`, textContent: text });
  document.title = `${$("trouble").hidden ? "" : "⚠ "}${text} · shoalrig`;
  const underWay = phase === "running" || phase === "paused";
  $("start").hidden = phase !== "waiting";
  $("pause").disabled = !(underWay && trial.live);
  $("pause").firstChild.textContent = phase === "paused" ? "Resume" : "Pause";
  $("stop").disabled = $("note").disabled = !(underWay || phase === "waiting");
}

function listEvents() {
  if (listed === (listed = JSON.stringify(rig.events))) return;
  const line = ({ time_s: time, kind, text }) =>
    element("li", { className: kind === "warning" || kind === "failed" ? "bad" : "" }, element("time", {}, clock(time)), text || kind);
  $("events").replaceChildren(...rig.events.map(line).reverse());
}

async function order(request) {
  refusal = await call("order", request).then(() => null, explain);
  return !refusal;
}

function armStop(armed) {
  $("stop").classList.toggle("armed", armed);
  $("stop").firstChild.textContent = armed ? "Again to stop" : "Stop";
}

$("title").textContent = trial.folder;
$("start").onclick = () => order({ kind: "started" });
$("pause").onclick = () => order({ kind: rig.phase === "paused" ? "resumed" : "paused" });
$("acknowledge").onclick = () => (acknowledged = new Set(alarms()));
$("stop").onclick = () => {
  // A trial can't be taken up again, so one stray key mustn't end it.
  if ($("stop").classList.contains("armed")) return order({ kind: "stopped" });
  armStop(true);
  setTimeout(armStop, CONFIRM_MS, false);
};
$("note").oninput = () => (noteBegan = $("note").value ? (noteBegan ?? performance.now()) : null);
$("note").onkeydown = async ({ key, isComposing }) => {
  if (key !== "Enter" || isComposing || !$("note").value.trim()) return;
  if (await order({ kind: "note", text: $("note").value, ago_s: (performance.now() - noteBegan) / 1000 })) {
    [$("note").value, noteBegan] = ["", null];
  }
};
const press = (id) => () => $(id).hidden || $(id).click();
onKeys({ ...stage.keys, g: press("start"), p: press("pause"), q: press("stop"), a: press("acknowledge"), n: () => $("note").focus() });

function showEnd(asked) {
  const kinds = new Set(rig.events.map(({ kind }) => kind));
  const orderly = rig.phase === "ending" || asked;
  showTrouble(...newest(alarms()), !orderly && `${LOST} A trial goes on without its console.`);
  if (kinds.has("failed")) showPhase("failed", "Failed");
  else if (orderly) showPhase("ended", kinds.has("stopped") || asked ? "Stopped" : "Finished");
  else showPhase("lost", "No contact");
}

for (;;) {
  const pause = sleep(PERIOD_MS);
  const snapshot = await call("snapshot").catch(() => null);
  if (snapshot) {
    show(snapshot, await decodePicture(snapshot.picture));
  } else {
    showEnd(rig.phase === "waiting" && $("stop").classList.contains("armed"));
    if (!$("phase").classList.contains("lost")) break;
    await sleep(1000);
  }
  await pause;
}
