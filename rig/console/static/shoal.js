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
  pen.fillStyle = "rgb(6 8 9 / 0.3)"; // a bright floor would light up the room
  pen.fillRect(0, 0, pen.canvas.width / devicePixelRatio, pen.canvas.height / devicePixelRatio);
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
  places.forEach((at, fish) => at && node(pen, at, radii[fish], fish, colours[fish], marks.get(fish)));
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

// A ring, so that the fish shows through, and its number beside it.
function node(pen, [x, y], radius, fish, colour, mark) {
  const circle = (cx, cy, size) => (pen.beginPath(), pen.arc(cx, cy, size, 0, 2 * Math.PI));
  circle(x, y, radius);
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 2.2 });
  pen.stroke();
  const [tagX, tagY] = [x + 0.71 * radius + 6, y - 0.71 * radius - 6];
  circle(tagX, tagY, 8);
  pen.fill();
  pen.font = "bold 11px system-ui, sans-serif";
  write(pen, fish + 1, tagX, tagY + 0.5, inkOn(colour));
  if (mark === undefined) return;
  circle(x, y, radius + 3);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.5 });
  pen.stroke();
  Object.assign(pen, { strokeStyle: "#101418", lineWidth: 3, textAlign: "left" });
  pen.strokeText(mark, tagX + 11, tagY);
  write(pen, mark, tagX + 11, tagY, "#fff", "left");
}
