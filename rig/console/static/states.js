// The speed model's decoded states: a band for each fish, with a cell for each second.

import { DIM, GUTTER, timeAxis } from "./charts.js";
import { $, element, trace, write } from "./page.js";

const STATES = [["fast", "#8fa1b3"], ["slow", "#3b4652"], ["social", "#e583ad"]];

export class StateBands {
  constructor(colours) {
    const key = STATES.map(([name]) => element("span", {}, element("span", {}, "■ "), name));
    key.forEach((each, k) => (each.firstChild.style.color = STATES[k][1]));
    Object.assign(this, { colours, box: element("div", { className: "canvas" }), why: element("p", { className: "dim" }) });
    const heading = element("h2", {}, element("span", {}, "Speed states"), ...key);
    $("charts").append(element("section", { id: "states", className: "grow" }, heading, this.why, this.box));
  }

  draw({ states, why_no_states: why }, span, cursor) {
    Object.assign(this.why, { textContent: why ?? "", hidden: !why });
    const { pen, x, height } = timeAxis(this.box, span, cursor);
    const band = height / this.colours.length;
    this.colours.forEach((colour, fish) => {
      const [top, thickness] = [fish * band, band > 4 ? band - 1.5 : band];
      if (band > 9) write(pen, fish + 1, GUTTER - 14, top + band / 2, DIM, "right");
      pen.fillStyle = colour;
      pen.fillRect(GUTTER - 10, top, 6, thickness);
      for (const [time, decoded] of states) {
        const left = Math.max(x(time - 0.5), GUTTER);
        pen.fillStyle = STATES[decoded[fish] - 1][1];
        pen.fillRect(left, top, Math.max(x(time + 0.5) - left - 1, 0), thickness);
      }
    });
    trace(pen, [[x(cursor), 0], [x(cursor), height]], "#6fb7e6", 1);
  }
}
