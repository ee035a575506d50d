// Boxes, captions and handles, on a canvas over the points.

import { closeUpCamera, project } from "./camera.js";
import { EDGES, cornersOf, least, pointOf } from "./geometry.js";
import { Raster } from "./raster.js";

export const SELECTED = "#ff00ff";
const REJECTED = "#ff4848";
const LONGEST_CAPTION = 40;
const SPARSE_BYTES = 8000; // a close-up with fewer points draws them larger

export const colorOf = (box) => (box.kind === "negative" ? REJECTED : box.color);

export function captionOf({ kind, label, score }) {
  const name = label.length > LONGEST_CAPTION ? `${label.slice(0, LONGEST_CAPTION - 1)}…` : label;
  return { label: name, negative: `not ${name}`, detection: `${name} ${score?.toFixed(2)}` }[kind];
}

/** Clears the canvas to the raster's picture, and gives a pen that measures in the camera's pixels. */
export function penOver(canvas, raster) {
  const { width, height } = raster.image;
  const ratio = Math.min(Math.ceil(devicePixelRatio), 2);
  Object.assign(canvas, { width: width * ratio, height: height * ratio });
  const pen = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
  pen.putImageData(raster.image, 0, 0);
  pen.imageSmoothingEnabled = false;
  if (ratio > 1) pen.drawImage(canvas, 0, 0, width, height, 0, 0, width * ratio, height * ratio);
  pen.scale(ratio, ratio);
  return Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
}

/** Labels are solid and the rest dashed. A chevron on top points the way that the box heads. */
export function drawBox(pen, camera, box, color, width) {
  const corners = cornersOf(box).map((corner) => project(camera, corner));
  const chevron = [[0.5, -0.6, 1], [1, 0, 1], [0.5, 0.6, 1]].map((signs) => project(camera, pointOf(box, signs)));
  const lines = [...EDGES.map((edge) => edge.map((end) => corners[end])), chevron];
  Object.assign(pen, { strokeStyle: color, lineWidth: width }).setLineDash(box.kind === "label" ? [] : [5, 4]);
  pen.beginPath();
  for (const line of lines.filter((pixels) => pixels.every(Boolean))) {
    line.forEach((pixel, at) => (at ? pen.lineTo(...pixel) : pen.moveTo(...pixel)));
  }
  pen.stroke();
  pen.setLineDash([]);
}

export function drawCaption(pen, camera, box, color) {
  const top = least(cornersOf(box).map((corner) => project(camera, corner)).filter(Boolean), ([, y]) => y);
  if (!top) return;
  Object.assign(pen, { strokeStyle: "#181b22", lineWidth: 3, fillStyle: color });
  pen.strokeText(captionOf(box), top[0], top[1] - 6);
  pen.fillText(captionOf(box), top[0], top[1] - 6);
}

export function drawHandles(pen, handles) {
  for (const { pixel: [x, y], turns, slides } of handles) {
    Object.assign(pen, { fillStyle: turns ? "#ffe14d" : slides ? SELECTED : "white", strokeStyle: "black", lineWidth: 1 });
    pen.beginPath();
    pen.roundRect(x - 4, y - 4, 8, 8, turns ? 4 : 0);
    pen.fill();
    pen.stroke();
  }
}

/** The camera follows `framed`, which differs from `box` during a drag. */
export function drawCloseUp(canvas, [width, height], name, cloud, box, color, framed = box, zoom = 1) {
  const raster = new Raster(closeUpCamera(framed, name, width, height, zoom));
  if (cloud) raster.draw(cloud, { narrowest: cloud.byteLength < SPARSE_BYTES ? 3 : 2, bright: box });
  const pen = penOver(canvas, raster);
  drawBox(pen, raster.camera, box, color, 1.3);
  return { pen, camera: raster.camera };
}
