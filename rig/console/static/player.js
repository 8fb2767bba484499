// Moves through a session. It fetches one frame at a time, and skips any that a newer wish has overtaken.

import { call, decodePicture, sleep } from "./page.js";

const REFETCH_S = 5; // how far from a stretch's centre the charts still have data to their edges

export class Player {
  wanted = 0;
  shown = null;
  stretch = { points: [], states: [], centre_s: NaN };
  playing = false;
  #version = 0;
  #busy = new Set();

  constructor(session, onChange, onError) {
    Object.assign(this, { session, onChange, onError });
  }

  // Resolves when the frame is on show, unless an earlier seek is still under way.
  seek(frame) {
    this.wanted = Math.min(Math.max(Math.round(frame) || 0, 0), this.session.frames - 1);
    return this.#until("frame", () => this.arrived, async (version) => {
      const view = await call("frame", this.wanted);
      this.shown = { ...view, version, picture: await decodePicture(view.picture) };
      this.#followWithStretch();
    });
  }

  get arrived() {
    return this.shown?.frame === this.wanted && this.shown.version === this.#version;
  }

  // After a correction, everything that was fetched is out of date.
  refresh() {
    this.#version++;
    return this.seek(this.wanted);
  }

  async play() {
    const [began, first, run] = [performance.now(), this.wanted, (this.playing = {})];
    while (this.playing === run && this.wanted < this.session.frames - 1) {
      await Promise.all([this.seek(first + ((performance.now() - began) / 1000) * this.session.fps), sleep(20)]);
    }
    if (this.playing === run) this.playing = false;
    this.onChange();
  }

  #followWithStretch() {
    const fresh = () => this.stretch.version === this.shown.version && Math.abs(this.stretch.centre_s - this.shown.time_s) < REFETCH_S;
    this.#until("stretch", fresh, async () => {
      const { frame, version } = this.shown;
      this.stretch = { ...(await call("stretch", frame)), version };
    });
  }

  async #until(name, done, fetch) {
    if (this.#busy.has(name)) return;
    this.#busy.add(name);
    try {
      while (!done()) {
        await fetch(this.#version);
        this.onChange();
      }
    } catch (error) {
      this.playing = false;
      this.onError(error);
    }
    this.#busy.delete(name);
  }
}
