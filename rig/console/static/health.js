// Whether the rig keeps up, judged over its last few seconds.

import { fixed } from "./page.js";

const WINDOW_MS = 4000;
const SILENT_MS = 1500;
const MISSING_MS = 2000;
const LOW_DISK_BYTES = 2e9;
const MOST_DROPPED = 0.02;

export class Health {
  networks = [];
  heardAt = this.allSeenAt = this.askedAt = performance.now();

  constructor(trial) {
    this.trial = trial;
  }

  // Readouts by their element's id, each as [text, trouble].
  assess({ network, glimpse, free_bytes: free }, running) {
    const [now, fish] = [performance.now(), this.trial.colours.length];
    const { live, fps } = this.trial;
    const away = now - this.askedAt > SILENT_MS; // then it was this page that wasn't looking
    this.askedAt = now;
    if (glimpse) this.seen = glimpse.positions_px.filter(([x]) => x !== null).length;
    if (this.seen === fish || this.seen === undefined || away) this.allSeenAt = now;
    if (!running || away) this.heardAt = now;
    if (network && network.seq !== this.networks.at(-1)?.seq) {
      this.networks = [...this.networks.filter((old) => network.sent_ns - old.sent_ns < WINDOW_MS * 1e6), network];
      this.heardAt = now;
    }
    const missing = now - this.allSeenAt > MISSING_MS;
    const readouts = {
      seen: [`${this.seen ?? "–"} of ${fish}`, live && missing && `Only ${this.seen} of ${fish} fish are in view.`],
      disk: [`${fixed(free / 1e9, 1)} GB free`, free < LOW_DISK_BYTES && "The disk is nearly full."],
    };
    if (now - this.heardAt > SILENT_MS) return { ...readouts, rate: ["0 fps", "No networks are coming: the camera or the estimator has stopped."] };
    if (this.networks.length < 2) return readouts;

    const [first, last] = [this.networks[0], this.networks.at(-1)];
    const [tracked, made, dropped] = [last.seq - first.seq, last.frame - first.frame, last.frame - last.seq];
    const waits = this.networks.map((each) => (each.sent_ns - each.arrival_ns) / 1e6).sort((a, b) => a - b);
    const [wait, losing] = [waits[waits.length >> 1], made - tracked > Math.max(MOST_DROPPED * made, 3)];
    return {
      ...readouts,
      rate: [`${fixed((tracked / (last.sent_ns - first.sent_ns)) * 1e9, 1)} fps`],
      dropped: [
        `${dropped} of ${last.frame + 1}`,
        live && losing && `${fixed((100 * (made - tracked)) / made, 0)}% of frames are being dropped. Close other programs.`,
      ],
      latency: [
        `${fixed(wait, 1)} ms, worst ${fixed(waits.at(-1), 0)}`,
        live && wait > 1000 / fps && "The network comes more than a frame late.",
      ],
    };
  }
}
