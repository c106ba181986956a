// Discs, painted pixel by pixel: a canvas's own `arc` is too slow for 100,000 of them without a graphics card.
import { isOnRim } from "../catalog.js";
import { camera, radiusOf, screenX, screenY } from "./camera.js";

const WHITE = 0xffffff;

export class Discs {
  /** @param {number} density Pixels of the canvas to a pixel of the page. */
  constructor(density) {
    this.density = density;
    this.image = new ImageData(Math.ceil(camera.width * density), Math.ceil(camera.height * density));
    this.pixels = new Int32Array(this.image.data.buffer);
  }

  clear() {
    this.pixels.fill(-1);
  }

  /**
   * Paint `nodes` from the last to the first, so that the most popular lie on top.
   * @param {number[]} nodes
   * @param {Int32Array} colors
   * @param {number} opacity
   * @param {number} growth Pixels to add to each radius.
   */
  paint(nodes, colors, opacity, growth = 0) {
    for (let index = nodes.length - 1; index >= 0; index--) {
      const node = nodes[index];
      const x = screenX(node) * this.density;
      const y = screenY(node) * this.density;
      const radius = radiusOf(node) + growth;
      if (radius > 2.4 && opacity > 0.5) this.disc(x, y, (radius + 0.7) * this.density, WHITE, 0.8);
      this.disc(x, y, radius * this.density, colors[node], isOnRim(node) && !growth ? opacity / 2 : opacity);
    }
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   * @param {number} color
   * @param {number} opacity
   */
  disc(x, y, radius, color, opacity) {
    const { pixels } = this;
    const { width, height } = this.image;
    const reach = radius + 0.5;
    const left = Math.max(Math.ceil(x - reach), 0);
    const right = Math.min(Math.floor(x + reach), width - 1);
    const bottom = Math.min(Math.floor(y + reach), height - 1);
    // Red and blue are mixed in one product, as they lie a byte apart.
    const redAndBlue = color & 0xff00ff;
    const green = color & 0xff00;
    for (let row = Math.max(Math.ceil(y - reach), 0); row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        const covered = reach - Math.sqrt((column - x) * (column - x) + (row - y) * (row - y));
        if (covered <= 0) continue;
        const share = (Math.min(covered, 1) * opacity * 256) | 0;
        const under = pixels[row * width + column];
        pixels[row * width + column] =
          0xff000000 |
          (((Math.imul(redAndBlue, share) + Math.imul(under & 0xff00ff, 256 - share)) >>> 8) & 0xff00ff) |
          (((green * share + (under & 0xff00) * (256 - share)) >>> 8) & 0xff00);
      }
    }
  }
}
