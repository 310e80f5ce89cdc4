// Paints bars straight into pixels: a million calls to the canvas would take seconds.
"use strict";

class Raster {
    /** @param {number} width @param {number} height In device pixels. */
    constructor(width, height) {
        this.image = new ImageData(Math.max(width, 1), Math.max(height, 1));
        this.words = new Uint32Array(this.image.data.buffer);
        this.width = this.image.width;
        this.height = this.image.height;
    }

    /**
     * Takes whole pixels, and clips them.
     * @param {number} left @param {number} right @param {number} top @param {number} bottom
     * @param {Rgb} color
     */
    fill(left, right, top, bottom, color, alpha = 1) {
        const {data} = this.image, {width, words} = this;
        left = Math.max(left, 0);
        right = Math.min(right, width);
        bottom = Math.min(bottom, this.height);
        for (let y = Math.max(top, 0); y < bottom && left < right; y++) {
            const first = y * width + left, last = y * width + right;
            for (let at = 4 * first, end = alpha < 1 ? 4 * last : at + 4; at < end; at += 4) {
                data[at] += (color[0] - data[at]) * alpha;
                data[at + 1] += (color[1] - data[at + 1]) * alpha;
                data[at + 2] += (color[2] - data[at + 2]) * alpha;
                data[at + 3] = 255;
            }
            if (alpha >= 1 && last > first + 1) words.fill(words[first], first + 1, last);
        }
    }
}

/** Gathers what is too thin to draw. A column shows the mix of types, paler where it is sparse. */
class Blender {
    /** @param {Raster} raster @param {Palette} palette */
    constructor(raster, palette) {
        this.raster = raster;
        this.palette = palette;
        this.weights = new Float64Array(palette.rgb.length);
        /** @type {number[]} */ this.paints = [];
        this.left = this.right = this.top = this.bottom = 0;
    }

    /**
     * @param {number} left @param {number} right @param {number} paint
     * @param {number} weight The share of the column that is covered.
     */
    add(left, right, paint, weight) {
        if (left !== this.left) this.flush();
        this.left = left;
        this.right = right;
        if (!this.weights[paint]) this.paints.push(paint);
        this.weights[paint] += Math.max(weight, 1e-9);
    }

    flush() {
        const {paints, weights} = this;
        if (!paints.length) return;
        if (paints.length > 1) paints.sort((a, b) => a - b);
        let total = 0, sum = 0, y = this.top;
        for (const paint of paints) total += weights[paint];
        const alpha = Math.min(1, 0.2 + 0.85 * total);
        for (const paint of paints) {
            sum += weights[paint];
            const next = Math.round(this.top + (this.bottom - this.top) * sum / total);
            this.raster.fill(this.left, this.right, y, next, this.palette.rgb[paint], alpha);
            weights[paint] = 0;
            y = next;
        }
        paints.length = 0;
    }
}
