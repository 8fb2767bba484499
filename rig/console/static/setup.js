// The Set-up view.

import { DIM } from "./charts.js";
import { $, call, decodePicture, element, explain, fixed, onKeys, showTrouble, sleep, surface, trace, write } from "./page.js";
import { Stage } from "./stage.js";

const PERIOD_MS = 150;
const GREEN = "#3ddc97";

const rig = await call("describe");
const stage = new Stage($("stage"), rig.size);
const points = rig.tank.outline_px;
let [fitted, camera, check, checking, busy, done, sharpest, fits] = [null, null, null, false, false, false, 0, 0];

const round = () => $("shape").value === "round";

function tank() {
  const [width, height] = [$("width").valueAsNumber, $("height").valueAsNumber];
  const outline = points.map((point) => point.map((value) => Math.round(value * 10) / 10));
  return { shape: $("shape").value, size_cm: $("shape").value === "rectangle" ? [width, height] : width, outline_px: outline };
}

async function refit() {
  const turn = ++fits;
  const advise = (textContent, className = "") => Object.assign($("advice"), { textContent, className });
  $("height").hidden = $("shape").value !== "rectangle";
  [fitted, checking] = [null, false];
  redraw();
  if (points.length < (round() ? 5 : 4)) {
    return advise(`Click ${round() ? "5 or more points round the rim" : "the 4 corners"} of the floor: ${points.length} so far.`);
  }
  if (![tank().size_cm].flat().every(Number.isFinite)) return advise(`Type the floor's ${round() ? "diameter" : "size"}.`);
  const answer = await call("fit", tank()).catch(explain);
  if (turn !== fits) return;
  if (typeof answer === "string") return advise(answer.replace(/ in outline_px| - at .*/g, ""), "bad");
  fitted = answer;
  advise(`${fixed(fitted.px_per_cm, 1)} pixels to a cm. The green line should follow the edge of the floor.`);
  redraw();
}

function redraw() {
  stage.picture = checking ? check : camera;
  stage.draw();
  $("calibrate").disabled = busy || done || !fitted;
  $("done").disabled = busy || done;
  $("switch").hidden = !check;
  $("switch").firstChild.textContent = checking ? "Show the camera" : "Show the result";
}

stage.overlay = (pen, place) => {
  if (checking) return;
  if (fitted) trace(pen, [...fitted.outline, fitted.outline[0]].map(place), GREEN, 1.5);
  points.map(place).forEach(([x, y], k) => {
    const cross = [[x - 10, y], [x + 10, y], null, [x, y - 10], [x, y + 10]];
    trace(pen, cross, "#101418", 3.5);
    trace(pen, cross, k === points.length - 1 ? "#fff" : GREEN, 1.5);
  });
};

// A click beside a point, or a fifth corner, moves the nearest point there.
function add(point) {
  if (busy || checking) return;
  const distances = points.map(([x, y]) => Math.hypot(x - point[0], y - point[1]) * stage.zoom);
  const nearest = Math.min(...distances);
  if (nearest < 14 || (!round() && points.length >= 4)) points.splice(distances.indexOf(nearest), 1);
  points.push(point);
  refit();
}

const nudge = (axis, sign) => (event) => {
  if (!points.length || busy) return;
  points.at(-1)[axis] += sign * (event.shiftKey ? 20 : 0.5);
  refit();
};

async function calibrate() {
  [busy, check, checking] = [true, null, false];
  showTrouble();
  redraw();
  try {
    await call("calibrate", tank());
    let outcome;
    do {
      await sleep(250);
      outcome = await call("outcome");
      const lines = outcome.busy ? [...outcome.lines, "Working. Keep clear of the tank."] : outcome.lines;
      $("outcome").replaceChildren(...lines.map((line) => element("li", {}, line)));
    } while (outcome.busy);
    showTrouble(outcome.error);
    check = await decodePicture(outcome.picture);
  } catch (error) {
    showTrouble(explain(error));
  }
  [busy, checking] = [false, Boolean(check)];
  redraw();
}

function showExposure({ histogram, saturated, sharpness }) {
  const { pen, width, height } = surface($("histogram"));
  const [bar, most] = [width / histogram.length, Math.max(...histogram)];
  pen.fillStyle = "#6fb7e6";
  histogram.forEach((count, k) => pen.fillRect(k * bar, height - 14, bar - 1, -(height - 14) * Math.sqrt(count / most)));
  write(pen, "black", 0, height - 5, DIM, "left");
  write(pen, "white", width, height - 5, DIM, "right");
  sharpest = Math.max(sharpest, sharpness);
  Object.assign($("saturated"), { textContent: `${fixed(100 * saturated, 1)}% of pixels`, className: saturated > 0.05 ? "bad" : "" });
  $("sharpness").textContent = `${fixed(sharpness, 1)}, best so far ${fixed(sharpest, 1)}`;
}

const recorded = rig.duration_s !== null;
$("title").textContent = rig.title;
$("shape").value = rig.tank.shape;
// The size of a tank in footage is anyone's guess, and a default would pass unnoticed into every result.
if (!recorded || points.length) [$("width").value, $("height").value] = [rig.tank.size_cm, rig.tank.size_cm].flat();
Object.assign($("moment"), { hidden: !rig.duration_s, max: 0.98 * rig.duration_s });
$("shape").onchange = $("width").oninput = $("height").oninput = refit;
stage.onClick = add;
$("add").onclick = () => add([...stage.centre]);
$("back").onclick = () => busy || (points.pop(), refit());
$("calibrate").onclick = calibrate;
$("switch").onclick = () => ((checking = !checking && Boolean(check)), redraw());
$("done").onclick = async () => {
  done = true;
  await call("finish").catch(explain);
  $("title").textContent = "Finished. You can close this page.";
  redraw();
};
const press = (id) => () => $(id).click();
onKeys({
  ...stage.keys,
  ...{ a: press("add"), u: press("back"), c: press("calibrate"), v: press("switch") },
  ...{ arrowleft: nudge(0, -1), arrowright: nudge(0, 1), arrowup: nudge(1, -1), arrowdown: nudge(1, 1) },
});
refit();

for (let shown = null; !done; await sleep(busy ? 1000 : PERIOD_MS)) {
  if (recorded && shown === $("moment").valueAsNumber) continue;
  try {
    const view = await call("picture", (shown = $("moment").valueAsNumber));
    camera = await decodePicture(view.picture);
    if (!busy) showExposure(view); // the projector's spots would set a sharpness that no floor reaches
    redraw();
  } catch (error) {
    if (!done) showTrouble(explain(error));
  }
}
