// What is on show, and where each part of it lies on the canvas, in CSS pixels.
"use strict";

const SIZES = {axis: 26, usage: 76, path: 14, chart: 46, overview: 26, gap: 12, margin: 16};
const SHORTEST_WINDOW = 10;
const ROLE_ORDER = ["worker", "device", "communication"];

/** @typedef {{y: number, height: number}} Band */

class View {
    /** @param {Trace} trace @param {number[][]} ownPieces */
    constructor(trace, ownPieces) {
        this.trace = trace;
        this.duration = Math.max(trace.meta.duration, SHORTEST_WINDOW);
        this.from = 0;
        this.to = this.duration;
        this.scroll = 0;
        this.palette = new Palette(trace.meta.types, false);
        this.search = new Search(trace);
        this.pathFlag = 0;
        /** @type {number[]} */ this.path = [];
        this.ownPieces = ownPieces.map(([rank, begin, end]) =>
            ({rank, begin: begin - trace.meta.origin, end: end - trace.meta.origin}));
        this.showLinks = false;
        this.selected = -1;
        this.charts = [...new Set(trace.meta.series.map((series) => series.chart))];
        // Streams are numbered as their threads happened to start, so names give the better order.
        const {compare} = new Intl.Collator("en", {numeric: true});
        this.order = [...trace.tracks].sort(({info: a}, {info: b}) =>
            a.group - b.group || ROLE_ORDER.indexOf(a.role) - ROLE_ORDER.indexOf(b.role) ||
            b.streams - a.streams || compare(a.name, b.name));

        this.ratio = this.width = this.height = this.left = this.right = this.contentHeight = 0;
        const band = () => ({y: 0, height: 0});
        this.bands = {
            usage: band(), path: band(), tracks: band(), charts: band(), overview: band(),
        };
        /** @type {Band[]} */ this.groups = trace.meta.groups.map(band);
    }

    /** @param {number} time */
    x(time) {
        return this.left + (time - this.from) / (this.to - this.from) * (this.right - this.left);
    }

    /** @param {number} x */
    time(x) {
        return this.from + (x - this.left) / (this.right - this.left) * (this.to - this.from);
    }

    /**
     * Where a track, line or group is after scrolling.
     * @param {Band} part
     */
    top(part) {
        return this.bands.tracks.y + part.y - this.scroll;
    }

    /** @param {Band} part */
    shows(part) {
        const top = part.y - this.scroll;
        return top + part.height > 0 && top < this.bands.tracks.height;
    }

    /** @param {number} from @param {number} to */
    setWindow(from, to) {
        const length = Math.min(Math.max(to - from, SHORTEST_WINDOW), this.duration);
        this.from = Math.min(Math.max((from + to - length) / 2, 0), this.duration - length);
        this.to = this.from + length;
    }

    /** @param {number} factor Below 1 zooms in. */
    zoom(factor, around = (this.from + this.to) / 2) {
        factor = Math.max(factor, SHORTEST_WINDOW / (this.to - this.from));
        const moved = (/** @type {number} */ time) => around + (time - around) * factor;
        this.setWindow(moved(this.from), moved(this.to));
    }

    /** @param {number} share Of the window's width. */
    pan(share) {
        const shift = share * (this.to - this.from);
        this.setWindow(this.from + shift, this.to + shift);
    }

    /** @param {number} scroll */
    scrollTo(scroll) {
        this.scroll = Math.max(0, Math.min(scroll, this.contentHeight - this.bands.tracks.height));
    }

    /**
     * Selects a span and brings it to the middle.
     * @param {number} span
     */
    reveal(span) {
        const {begin, end, line} = this.trace;
        const room = 2 * (end[span] - begin[span]) || (this.to - this.from) / 2;
        this.setWindow(begin[span] - room, end[span] + room);
        this.scrollTo(line[span].y - this.bands.tracks.height / 2);
        this.selected = span;
    }

    /** @param {number} flag */
    setPath(flag) {
        this.pathFlag = flag;
        this.path = this.trace.flagged(flag);
    }

    /** The pieces of the highlighted path that are own code outside any span. */
    get ownPath() {
        return this.pathFlag === Flag.critical ? this.ownPieces : [];
    }

    /** The times of the axis's ticks, which are round on the trace's own axis. */
    ticks() {
        const {origin} = this.trace.meta;
        const wanted = Math.max(1, (this.to - this.from) * 100 / (this.right - this.left));
        const power = 10 ** Math.floor(Math.log10(wanted));
        const step = power * ([1, 2, 5].find((factor) => factor * power >= wanted) ?? 10);
        const times = [];
        for (let time = -(origin % step) + Math.floor(this.from / step - 1) * step; time <= this.to;
            time += step)
            if (time >= this.from) times.push(time);
        return {step, times};
    }

    /**
     * Lays everything out.
     * @param {number} width @param {number} room The height to aim for.
     */
    arrange(width, room) {
        this.ratio = window.devicePixelRatio || 1;
        this.width = width;
        this.left = Math.min(width > 1300 ? 240 : 210, Math.round(width * 0.4));
        this.right = Math.max(width - SIZES.margin, this.left + 1);
        const {bands} = this;
        bands.usage.height = this.trace.tracks.some((track) => track.info.workers) ? SIZES.usage : 0;
        bands.path.height = this.path.length || this.ownPath.length ? SIZES.path : 0;
        bands.charts.height = this.charts.length * (SIZES.chart + SIZES.gap);
        bands.overview.height = SIZES.overview;

        const others = SIZES.axis + bands.usage.height + bands.path.height + SIZES.overview +
            Math.min(bands.charts.height, 120) + 5 * SIZES.gap;
        const free = Math.max(room - others, 260);
        let unit = 52;
        while (this.placeTracks(unit) > free && unit > 1) unit--;
        // Where scrolling cannot be avoided, the rows may as well be easy to point at.
        if (this.contentHeight > free) this.placeTracks(6);
        bands.tracks.height = Math.min(this.contentHeight, free);

        this.height = SIZES.axis;
        for (const band of Object.values(bands)) {
            band.y = this.height;
            this.height += band.height && band.height + SIZES.gap;
        }
        this.scrollTo(this.scroll);
    }

    /** @param {number} unit The height of a plain track. */
    placeTracks(unit) {
        let y = 0, group = -1;
        for (const track of this.order) {
            if (track.info.group !== group) {
                if (group >= 0) y += Math.min(12, Math.floor(unit / 2));
                group = track.info.group;
                this.groups[group].y = y;
            }
            track.y = y;
            (track.expanded ? spreadLines : packLines)(track, unit);
            this.groups[group].height = y + track.height - this.groups[group].y;
            y += track.height + Math.min(4, Math.floor(unit / 6));
        }
        return this.contentHeight = y;
    }
}

/**
 * Gives each line a row of its own.
 * @param {Track} track
 */
function spreadLines(track) {
    track.lines.forEach((line, i) => Object.assign(line, {y: track.y + 18 * i, height: 17}));
    track.height = 18 * Math.max(track.lines.length, 1) - 1;
}

/**
 * Nested spans lie on top of their parents, which show as strips above them. Lanes go below.
 * @param {Track} track @param {number} unit
 */
function packLines(track, unit) {
    const nested = track.lines.filter((line) => line.level < Level.firstLane);
    const lanes = track.lines.slice(nested.length);
    const main = !nested.length && lanes.length ? 0 :
        track.info.role === "communication" && lanes.length ? Math.ceil(unit / 2) : unit;
    const strip = Math.min(4, 0.4 * main / Math.max(nested.length - 1, 1));
    nested.forEach((line, i) => {
        Object.assign(line, {y: track.y + strip * i, height: main - strip * i});
    });
    const pitch = Math.min(main ? unit / 4 : unit, Math.max(unit / lanes.length, unit / 12));
    const space = pitch >= 3 ? 1 : 0;
    lanes.forEach((line, i) => {
        Object.assign(line, {y: track.y + main + pitch * i + space, height: pitch - space});
    });
    track.height = main + Math.ceil(pitch * lanes.length);
}
