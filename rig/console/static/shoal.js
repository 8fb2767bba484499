// Fish, their trails and their network, over the picture.

import { inkOn, trace, write } from "./page.js";

const WEAKEST = 0.12; // of a strong pull; weaker ones are not drawn
const EDGES_PER_FISH = 3;

// What counts as a strong pull. It follows the data slowly, so that widths compare from moment to moment.
export class PullScale {
  strong = 0;

  update(network) {
    const pulls = network?.weights.flatMap((row, i) => row.filter((weight, j) => i !== j && weight > 0)) ?? [];
    const most = pulls.reduce((a, b) => Math.max(a, b), 0);
    if (most) this.strong = this.strong ? this.strong + (most - this.strong) * (most > this.strong ? 0.3 : 0.02) : most;
  }

  share(pull) {
    return pull > 0 && this.strong ? Math.min(pull / this.strong, 1) : 0;
  }
}

// `trail` is the fish's positions, oldest first. `marks` maps a fish to a word that is written beside it.
export function drawShoal(pen, place, { tank, trail, network, scale, marks }) {
  const { colours, outline } = tank;
  trace(pen, [...outline, outline[0]].map(place), "rgb(211 218 225 / 0.35)", 1);
  if (!trail.length) return;

  pen.globalAlpha = 0.75;
  pen.setLineDash([2, 3]);
  colours.forEach((colour, fish) => trace(pen, trail.map((row) => place(row[fish])), colour, 1.6));
  pen.setLineDash([]);
  pen.globalAlpha = 1;

  const places = trail.at(-1).map(place);
  const smallest = colours.length > 20 ? 4 : 6;
  const radii = colours.map((_, fish) => smallest * (1 + 1.6 * Math.sqrt(scale.share(network?.influence[fish] / 2))));
  network?.weights.forEach((row, fish) => {
    const pulls = row.map((weight, source) => [source, source === fish ? 0 : scale.share(weight)]);
    for (const [source, share] of pulls.sort((a, b) => b[1] - a[1]).slice(0, EDGES_PER_FISH)) {
      if (share > WEAKEST && places[fish] && places[source]) {
        arrow(pen, places[source], places[fish], radii[source], radii[fish], 0.8 + 4 * share, colours[source]);
      }
    }
  });
  for (const part of [ring, tag]) {
    places.forEach((at, fish) => at && part(pen, at, radii[fish], colours[fish], marks.get(fish), fish + 1));
  }
}

function arrow(pen, from, to, fromRadius, toRadius, width, colour) {
  const [start, end, head] = [fromRadius, Math.hypot(to[0] - from[0], to[1] - from[1]) - toRadius - 1, 4 + 1.4 * width];
  if (end - start < head) return;
  pen.save();
  pen.translate(...from);
  pen.rotate(Math.atan2(to[1] - from[1], to[0] - from[0]));
  pen.translate(0, 3); // to one side, so that two fish that pull on each other get an arrow each
  trace(pen, [[start, 0], [end - head + 0.5, 0]], colour, width);
  pen.fillStyle = colour;
  pen.fill(new Path2D(`M${end} 0l${-head} ${0.55 * head}v${-1.1 * head}z`));
  pen.restore();
}

function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

// A ring, so that the fish shows through.
function ring(pen, [x, y], radius, colour, mark) {
  circle(pen, x, y, radius);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 2.2 });
  pen.stroke();
  if (mark === undefined) return;
  circle(pen, x, y, radius + 3);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.5 });
  pen.stroke();
}

function tag(pen, at, radius, colour, mark, number) {
  const [x, y] = [at[0] + 0.71 * radius + 6, at[1] - 0.71 * radius - 6];
  circle(pen, x, y, 8);
  Object.assign(pen, { fillStyle: colour, font: "bold 11px system-ui, sans-serif" });
  pen.fill();
  write(pen, number, x, y + 0.5, inkOn(colour));
  if (!mark) return;
  Object.assign(pen, { strokeStyle: "#101418", lineWidth: 3, textAlign: "left" });
  pen.strokeText(mark, x + 11, y);
  write(pen, mark, x + 11, y, "#fff", "left");
}
