// The indices over time, the weight matrix, and the protocol's timeline.

import { $, clock, element, fixed, inkOn, surface, trace, write } from "./page.js";

export const [TEXT, DIM, LINE, SOCIAL, STIMULUS] = ["#d3dae1", "#8b97a4", "#272e36", "#e6ebf0", "#b69cf2"];
export const GUTTER = 34; // left of a chart, for its scale
const LONGEST_STEP_S = 2; // points further apart than this have a gap between them

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value * 0.999);
}

// A line is { name, colour, of }, where `of` picks its value from a point. Named lines show their value.
export class Chart {
  constructor(title, lines, top = null) {
    Object.assign(this, { lines, top, box: element("div", { className: "canvas" }) });
    this.readouts = lines.map((line) => element("span", { hidden: !line.name }));
    this.readouts.forEach((readout, k) => (readout.style.color = lines[k].colour));
    const heading = element("h2", {}, element("span", {}, title), ...this.readouts);
    $("charts").append(element("section", { className: "grow" }, heading, this.box));
  }

  draw(points, span, current, cursor = null) {
    const { pen, x, width, height } = timeAxis(this.box, span, cursor);
    const values = this.lines.map((line) => points.map(line.of));
    const top = this.top ?? roundUp(values.flat().reduce((a, b) => Math.max(a, b ?? 0), 0) || 1);
    const y = (value) => height - (value / top) * (height - 6);
    for (const level of [0, top / 2, top]) {
      trace(pen, [[GUTTER, y(level)], [width, y(level)]], LINE, 1);
      write(pen, Number(level.toPrecision(2)), GUTTER - 6, y(level), DIM, "right");
    }
    pen.clip(new Path2D(`M${GUTTER} 0H${width}V${height + 1}H${GUTTER}z`));
    this.lines.forEach((line, k) => {
      const gap = (n) => values[k][n] == null || points[n].time_s - points[n - 1]?.time_s > LONGEST_STEP_S;
      trace(pen, points.map((point, n) => !gap(n) && [x(point.time_s), y(values[k][n])]), line.colour, 1.5);
      this.readouts[k].textContent = `${line.name} ${fixed(current && line.of(current), this.top ? 2 : 1)}`;
    });
  }
}

// Draws the times under a chart, and gives the room above them.
export function timeAxis(box, [start, end], cursor) {
  const { pen, width, height } = surface(box);
  const x = (time) => GUTTER + ((time - start) / (end - start)) * (width - GUTTER);
  for (let time = Math.max(Math.ceil(start / 10) * 10, 0); x(time) < width - 14; time += 10) {
    write(pen, clock(time), x(time), height - 5, DIM);
  }
  if (cursor !== null) trace(pen, [[x(cursor), 0], [x(cursor), height - 14]], "#6fb7e6", 1);
  return { pen, x, width, height: height - 14 };
}

export function indexCharts({ colours, unit }) {
  const pair = (...lines) =>
    lines.map(([name, key], k) => ({ name, colour: [SOCIAL, STIMULUS][k], of: (point) => point[key] }));
  const influences = colours.map((colour, fish) => ({ colour, of: (point) => point.influence[fish] }));
  return [
    new Chart(`Summed pulls, ${unit}/s`, pair(["S_att", "s_att"], ["S_stim", "s_stim"])),
    new Chart(`Influence of each fish, ${unit}/s`, influences),
    new Chart("Recent entropy", pair(["H_influ", "h_influ_recent"], ["H_stim", "h_stim_recent"]), 1),
  ];
}

// A row for the fish that is pulled, a column for the one that pulls, and a last column for the stimulus.
export function drawMatrix(box, colours, network, scale) {
  const { pen, width, height } = surface(box);
  const [count, edge] = [colours.length, 18];
  const [across, down] = [(width - edge - 4) / (count + 1), (height - edge) / count];
  const gap = down > 8 ? 1.5 : 0;
  const tile = (colour, ...area) => ((pen.fillStyle = colour), pen.fillRect(...area));
  write(pen, across > 28 ? "stim" : "s", edge + 4 + (count + 0.5) * across, 7, STIMULUS);
  colours.forEach((colour, i) => {
    tile(colour, edge + i * across, 0, across - gap, 14);
    tile(colour, 0, edge + i * down, 14, down - gap);
    if (down > 12) {
      write(pen, i + 1, edge + (i + 0.5) * across, 7.5, inkOn(colour));
      write(pen, i + 1, 7, edge + (i + 0.5) * down, inkOn(colour));
    }
    for (let j = 0; j <= count; j++) {
      const weight = j < count ? network?.weights[i][j] : network?.stimulus_weights[i];
      const [x, y, share] = [edge + j * across + (j === count ? 4 : 0), edge + i * down, scale.share(weight)];
      const hue = j === count ? "182 156 242" : i === j ? "100 111 123" : "111 183 230";
      tile(`rgb(${hue} / ${0.07 + 0.8 * share})`, x, y, across - gap, down - gap);
      if (across > 28 && weight >= 0.05) {
        write(pen, fixed(weight, weight < 10 ? 1 : 0), x + across / 2, y + down / 2, share > 0.6 && i !== j ? "#101418" : TEXT);
      }
    }
  });
}

// `periods` are [label, start, end], and `marks` are [time, colour].
export function drawTimeline(box, periods, duration, now, marks = []) {
  const { pen, width, height } = surface(box);
  const x = (time) => (time / duration) * width;
  for (const [label, start, end] of periods.length ? periods : [["", 0, duration]]) {
    const [left, span, on] = [x(start), Math.max(x(end) - x(start) - 2, 1), start <= now && now < end];
    pen.fillStyle = "#1d232a";
    pen.fillRect(left, 4, span, height - 8);
    pen.fillStyle = on ? "#27506b" : "#2a343f";
    pen.fillRect(left, 4, Math.min(Math.max(x(now) - left, 0), span), height - 8);
    pen.font = `${on ? "bold " : ""}13px system-ui, sans-serif`;
    const text = [`${label}  ·  ${clock(end - start)}`, label].find((each) => pen.measureText(each).width < span - 8);
    if (label && text) write(pen, text, left + span / 2, height / 2, on ? "#fff" : DIM);
  }
  for (const [time, colour] of marks) trace(pen, [[x(time), height - 10], [x(time), height]], colour, 2);
  trace(pen, [[x(now), 0], [x(now), height]], "#6fb7e6", 2);
}
