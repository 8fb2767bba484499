// What every view shares. Text only ever enters the page as text, never as HTML.

export const $ = (id) => document.getElementById(id);
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
export const LOST = "No contact with shoalrig. See the terminal.";

export class Refusal extends Error {}

export async function call(name, argument = null) {
  const response = await fetch(name, { method: "POST", body: JSON.stringify(argument) });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

export const explain = (error) => (error instanceof Refusal ? error.message : LOST);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function showTrouble(...texts) {
  const text = texts.filter(Boolean).join("\n");
  if ($("trouble").textContent !== text) $("trouble").textContent = text;
  $("trouble").hidden = !text;
}

export async function decodePicture(base64) {
  if (!base64) return null;
  const image = element("img", { src: `data:image/jpeg;base64,${base64}` });
  await image.decode();
  return image;
}

export function clock(seconds, digits = 0) {
  const whole = Math.floor(Math.abs(seconds) * 10 ** digits + 1e-6) / 10 ** digits;
  const rest = (whole % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${seconds < 0 ? "−" : ""}${Math.floor(whole / 60)}:${rest}`;
}

export const fixed = (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : "–");

export function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 130 ? "#101418" : "#fff";
}

export function fishBadge(colours, fish) {
  const badge = element("span", { className: "fish" }, fish + 1);
  Object.assign(badge.style, { background: colours[fish], color: inkOn(colours[fish]) });
  return badge;
}

// `keys` maps a key, in lower case, to its action. Typing and the browser's own shortcuts are left alone.
export function onKeys(keys) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const typing = event.target.matches("input:not([type=range]), select");
    if (typing && key === "escape") event.target.blur();
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !keys[key]) return;
    if (key === " " && event.target.matches("button:focus-visible")) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("arrow")) keys[key](event);
  });
}

// A button that was clicked gives up the focus, or the space bar would press it again.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

// The cleared canvas inside `box`, sharp at the screen's density, in CSS pixels.
export function surface(box) {
  const canvas = box.querySelector("canvas") ?? box.appendChild(element("canvas"));
  const [width, height] = [box.clientWidth, box.clientHeight];
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
  return { pen, width, height };
}

// A line through the points, broken wherever one is missing.
export function trace(pen, points, colour, lineWidth) {
  pen.beginPath();
  points.forEach((point, k) => point && (points[k - 1] ? pen.lineTo(...point) : pen.moveTo(...point)));
  Object.assign(pen, { strokeStyle: colour, lineWidth });
  pen.stroke();
}

export function write(pen, text, x, y, fillStyle, textAlign = "center") {
  Object.assign(pen, { fillStyle, textAlign });
  pen.fillText(text, x, y);
}
