// Draws points into an image with a depth buffer. It needs no WebGL, which remote desktops often lack.
// A cloud is an ArrayBuffer laid out as in points.py.

import { axesOf, dot, minus } from "./geometry.js";

export const POINT_BYTES = 20;
const BACKGROUND = 0xff221b18;
const PICK_RADIUS = 7; // pixels
const SHADE = 45; // how much darker a point gets for lying behind its neighbours

export class Raster {
  constructor(camera) {
    this.image = new ImageData(Math.max(camera.width, 1), Math.max(camera.height, 1));
    this.colors = new Uint32Array(this.image.data.buffer);
    this.depths = new Float32Array(this.colors.length);
    this.clear(camera);
  }

  clear(camera) {
    this.camera = camera;
    this.colors.fill(BACKGROUND);
    this.depths.fill(Infinity);
  }

  /** Widths are in pixels. Points in the cube `skip` are left out, and those outside the box `bright` are dimmed. */
  draw(cloud, { size = 1, narrowest = 1, widest = narrowest, most = Infinity, skip, bright } = {}) {
    const { eye, right, up, forward, focal, width, height, parallel, near, far = Infinity } = this.camera;
    const [[ex, ey, ez], [rx, ry, rz], [ux, uy, uz], [fx, fy, fz]] = [eye, right, up, forward];
    const [floats, words, { colors, depths }] = [new Float32Array(cloud), new Uint32Array(cloud), this];
    const [[sx, sy, sz], reach] = skip ? [minus(skip.center, eye), skip.reach] : [[0, 0, 0], -1];
    const isInside = bright && insideTest(bright, eye);
    const end = Math.min(floats.length, 5 * most);
    for (let at = 0; at < end; at += 5) {
      const x = floats[at] - ex, y = floats[at + 1] - ey, z = floats[at + 2] - ez;
      const depth = x * fx + y * fy + z * fz;
      if (depth <= near || depth > far) continue;
      if (Math.abs(x - sx) < reach && Math.abs(y - sy) < reach && Math.abs(z - sz) < reach) continue;
      const zoom = parallel ? focal : focal / depth;
      const side = Math.max(narrowest, Math.min(widest, (1.7 * size * floats[at + 3] * zoom + 0.5) | 0));
      const left = Math.round(width / 2 + zoom * (x * rx + y * ry + z * rz) - side / 2);
      const top = Math.round(height / 2 - zoom * (x * ux + y * uy + z * uz) - side / 2);
      if (left < 0 || top < 0 || left + side > width || top + side > height) continue;
      const dimmed = isInside && !isInside(x, y, z);
      const color = dimmed ? 0xff000000 | (((words[at + 4] >> 2) & 0x3f3f3f) + 0x383028) : words[at + 4];
      const order = dimmed ? depth + far : depth;
      for (let row = top * width + left, last = row + side * width; row < last; row += width) {
        for (let pixel = row; pixel < row + side; pixel++) {
          if (order < depths[pixel]) {
            depths[pixel] = order;
            colors[pixel] = color;
          }
        }
      }
    }
  }

  /** Eye-dome lighting, which shows shape where there are no normals. */
  shade() {
    const { depths, image: { data, width } } = this;
    const step = (depth, other) => (other < depth ? 1 - other / depth : 0);
    for (let at = 2 * width; at < depths.length - 2 * width; at++) {
      const depth = depths[at];
      if (depth === Infinity) continue;
      const behind = step(depth, depths[at - 2]) + step(depth, depths[at + 2]) +
        step(depth, depths[at - 2 * width]) + step(depth, depths[at + 2 * width]);
      const light = 0.45 + 0.55 / (1 + SHADE * behind);
      for (let channel = 4 * at; channel < 4 * at + 3; channel++) data[channel] *= light;
    }
  }

  /** The pixel and depth of what a click hits or just misses. It does not slip through a small hole. */
  pick([x, y]) {
    const { width, height } = this.image;
    const hits = [];
    for (let row = Math.max(0, (y | 0) - PICK_RADIUS); row < Math.min(height, y + PICK_RADIUS); row++) {
      for (let column = Math.max(0, (x | 0) - PICK_RADIUS); column < Math.min(width, x + PICK_RADIUS); column++) {
        const [pixel, depth] = [[column + 0.5, row + 0.5], this.depths[row * width + column]];
        if (depth < Infinity) hits.push({ pixel, depth, aside: Math.hypot(pixel[0] - x, pixel[1] - y) });
      }
    }
    hits.sort((a, b) => a.aside - b.aside);
    const close = hits.filter((hit) => hit.aside <= hits[0].aside + 2.5);
    const front = Math.min(...close.map((hit) => hit.depth));
    return close.find((hit) => hit.depth <= front * (1 + 12 / this.camera.focal));
  }
}

/** For offsets from `origin`. */
function insideTest(box, origin) {
  const [a, b, c] = axesOf(box).map((axis, at) => [...axis, dot(axis, minus(box.center, origin)), box.size[at] / 2 + 1e-4]);
  const within = (slab, x, y, z) => Math.abs(x * slab[0] + y * slab[1] + z * slab[2] - slab[3]) <= slab[4];
  return (x, y, z) => within(a, x, y, z) && within(b, x, y, z) && within(c, x, y, z);
}

export function nearestPoint(clouds, [x, y, z]) {
  let [best, gap] = [null, Infinity];
  for (const floats of clouds.map((cloud) => new Float32Array(cloud))) {
    for (let at = 0; at < floats.length; at += 5) {
      const square = (floats[at] - x) ** 2 + (floats[at + 1] - y) ** 2 + (floats[at + 2] - z) ** 2;
      if (square < gap) [best, gap] = [[floats[at], floats[at + 1], floats[at + 2]], square];
    }
  }
  return best;
}
