// The camera's picture, which the wheel zooms and a drag moves. Points are in the camera's pixels.

import { surface } from "./page.js";

export class Stage {
  picture = null;
  pointer = null;
  overlay = () => {};
  onClick = () => {};

  // It opens on the `outline`, or on the whole picture.
  constructor(box, size, outline = [[0, 0], size]) {
    Object.assign(this, { box, size, outline });
    new ResizeObserver(() => (this.fitted ? this.fit() : this.draw())).observe(box);
    box.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomAbout(this.pointAt(event), Math.exp(-Math.sign(event.deltaY) * 0.2));
    });
    let dragged = 0;
    box.addEventListener("pointerdown", () => (dragged = 0));
    box.addEventListener("pointerleave", () => (this.pointer = null));
    box.addEventListener("pointermove", (event) => {
      if (event.buttons && (dragged += Math.hypot(event.movementX, event.movementY)) > 4) {
        this.look([this.centre[0] - event.movementX / this.zoom, this.centre[1] - event.movementY / this.zoom], this.zoom);
      }
      this.pointer = this.pointAt(event);
    });
    box.addEventListener("click", (event) => dragged <= 4 && this.onClick(this.pointAt(event)));
    this.fit();
  }

  fit() {
    const [xs, ys] = [0, 1].map((axis) => this.outline.map((point) => point[axis]));
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const zoom = 0.96 * Math.min(this.box.clientWidth / (right - left), this.box.clientHeight / (bottom - top));
    this.look([(left + right) / 2, (top + bottom) / 2], zoom, true);
  }

  look(centre, zoom, fitted = false) {
    Object.assign(this, { centre, zoom, fitted });
    this.draw();
  }

  zoomAbout(point, factor) {
    if (this.zoom * factor > 20 || this.zoom * factor < 0.02) return;
    this.look(point.map((value, axis) => value + (this.centre[axis] - value) / factor), this.zoom * factor);
  }

  get keys() {
    const by = (factor) => () => this.zoomAbout(this.pointer ?? this.centre, factor);
    return { "+": by(1.4), "=": by(1.4), "-": by(1 / 1.4), f: () => this.fit() };
  }

  get middle() {
    return [this.box.clientWidth / 2, this.box.clientHeight / 2];
  }

  pointAt(event) {
    const { left, top } = this.box.querySelector("canvas").getBoundingClientRect();
    const at = [event.clientX - left, event.clientY - top];
    return this.middle.map((middle, axis) => this.centre[axis] + (at[axis] - middle) / this.zoom);
  }

  draw() {
    const { pen } = surface(this.box);
    const { middle, centre, zoom } = this;
    const place = (point) =>
      point?.[0] == null ? null : point.map((value, axis) => middle[axis] + (value - centre[axis]) * zoom);
    // A pixel's centre has whole coordinates, so the picture begins half a pixel before 0.
    if (this.picture) pen.drawImage(this.picture, ...place([-0.5, -0.5]), ...this.size.map((side) => side * zoom));
    this.overlay(pen, place);
  }
}
