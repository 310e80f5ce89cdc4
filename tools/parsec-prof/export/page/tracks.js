// Draws the tracks: their spans, their names, and the gaps in the recording.
"use strict";

/** @typedef {CanvasRenderingContext2D} Pen */

/** The bars of all tracks in view, as one image and the spans that have room for a label. */
class Bars {
    /** @param {View} view */
    constructor(view) {
        this.view = view;
        this.raster = new Raster(Math.round((view.right - view.left) * view.ratio),
                                 Math.round(view.bands.tracks.height * view.ratio));
        this.blender = new Blender(this.raster, view.palette);
        this.scale = this.raster.width / (view.to - view.from);
        /** @type {number[]} */ this.labelled = [];
        /** @type {number[]} */ this.marks = [];

        const tracks = view.trace.tracks.filter((track) => view.shows(track));
        this.paintBackground(tracks);
        for (const line of tracks.flatMap((track) => track.lines)) {
            [this.blender.top, this.blender.bottom] = this.rows(line);
            if (line.cells) this.paintCells(line.cells);
            this.paintSpans(line);
        }
    }

    /** @param {Band} part */
    rows(part) {
        const {scroll, ratio} = this.view;
        const top = Math.round((part.y - scroll) * ratio);
        return [top, Math.max(top + 1, Math.round((part.y + part.height - scroll) * ratio))];
    }

    /** @param {Track[]} tracks */
    paintBackground(tracks) {
        const {raster, view} = this, {palette} = view;
        raster.fill(0, raster.width, 0, raster.height, parseColor(palette.paper));
        for (const track of tracks) {
            const [top, bottom] = this.rows(track);
            raster.fill(0, raster.width, top, bottom, parseColor(palette.band));
        }
        for (const time of view.ticks().times) {
            const x = Math.round((time - view.from) * this.scale);
            raster.fill(x, x + 1, 0, raster.height, parseColor(palette.rule));
        }
    }

    /** @param {Cells} cells */
    paintCells(cells) {
        const {view, scale, blender} = this, {bin, bins} = view.trace.meta;
        const last = Math.min(bins - 1, Math.floor(view.to / bin));
        for (let i = Math.floor(view.from / bin); i <= last; i++) {
            const left = Math.floor((i * bin - view.from) * scale);
            const right = Math.max(left + 1, Math.floor(((i + 1) * bin - view.from) * scale));
            for (let part = cells.first[i]; part < cells.first[i + 1]; part++) {
                const type = cells.type[part];
                const paint = view.search.matchesSummed(type) ? type : view.palette.dimmed;
                blender.add(left, right, paint, cells.share[part] * Math.min(1, bin * scale));
            }
        }
        blender.flush();
    }

    /** @param {Line} line */
    paintSpans(line) {
        const {view, scale, blender} = this, {trace, palette, search, ratio} = view;
        for (let i = line.seek(view.from); i < line.spans.length; i++) {
            const span = line.spans[i];
            if (trace.begin[span] > view.to) break;
            const paint = search.spans[span] ? trace.type[span] : palette.dimmed;
            const left = Math.max(-1, (trace.begin[span] - view.from) * scale);
            const right = Math.min(this.raster.width + 2, (trace.end[span] - view.from) * scale);
            const width = right - left;
            if (width < 1) {
                const column = Math.min(Math.floor((left + right) / 2), this.raster.width - 1);
                const standsOut = search.active || line.level === Level.marks;
                blender.add(column, column + 1, paint, standsOut && search.spans[span] ? 1 : width);
                if (line.level === Level.marks && this.marks.length <= 2000) this.marks.push(span);
                continue;
            }
            const stop = Math.round(right) - (width > 5 * ratio && line.height >= 3 ? 1 : 0);
            this.raster.fill(Math.round(left), stop, blender.top, blender.bottom,
                             palette.rgb[paint], trace.flags[span] & Flag.unfinished ? 0.6 : 1);
            if (width > 24 * ratio && line.height >= 12 && search.spans[span])
                this.labelled.push(span);
        }
        blender.flush();
    }
}

/**
 * The widest stretch of a span in view that its first child and last child leave bare.
 * @param {View} view @param {number} span
 */
function bareStretch(view, span) {
    const {begin, end, line} = view.trace, {track, level} = line[span];
    const from = Math.max(begin[span], view.from), to = Math.min(end[span], view.to);
    const inner = !track.expanded && level + 1 < Level.firstLane &&
        track.lines.find((other) => other.level === level + 1);
    if (!inner) return [from, to];
    if (inner.cells) return [from, from];
    const first = inner.spans[inner.seek(from)];
    if (first === undefined || begin[first] >= to) return [from, to];
    const last = inner.spans[bisect(inner.spans.length, (i) => begin[inner.spans[i]] < to) - 1];
    return begin[first] - from >= to - end[last] ? [from, begin[first]] : [end[last], to];
}

/** @param {Pen} pen @param {View} view @param {number} span */
function drawLabel(pen, view, span) {
    const {trace} = view, line = trace.line[span], type = trace.type[span];
    const [left, right] = bareStretch(view, span).map((time) => view.x(time));
    const room = right - left - 6, {name} = trace.meta.types[type];
    if (room < 18) return;
    const fits = (/** @type {string} */ text) => pen.measureText(text).width <= room;
    const text = [name, shortName(name)].find(fits) ??
        (room > 50 ? ellipsize(pen, shortName(name), room) : "");
    pen.fillStyle = view.palette.textOn(type);
    pen.fillText(text, left + 3, view.top(line) + line.height / 2 + 0.5);
}

/** @param {Pen} pen @param {View} view @param {number} span */
function drawMark(pen, view, span) {
    const {trace, palette} = view, line = trace.line[span];
    const x = view.x(trace.begin[span]), y = view.top(line), size = Math.min(line.height, 8);
    pen.fillStyle = palette.css[view.search.spans[span] ? trace.type[span] : palette.dimmed];
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(x + size / 2, y + size);
    pen.lineTo(x - size / 2, y + size);
    pen.fill();
}

/** @param {View} view @param {Gap} gap */
function gapBand(view, gap) {
    return gap.track < 0 ? view.groups[gap.group] : view.trace.tracks[gap.track];
}

/** @param {Pen} pen @param {View} view */
function drawGaps(pen, view) {
    const tile = document.createElement("canvas");
    tile.width = tile.height = 8;
    const tilePen = /** @type {Pen} */ (tile.getContext("2d"));
    tilePen.fillStyle = view.palette.alert;
    for (let i = 0; i < 8; i++) tilePen.fillRect(i, 7 - i, 1, 1);
    pen.fillStyle = pen.createPattern(tile, "repeat") ?? view.palette.alert;
    for (const gap of view.trace.gaps) {
        const band = gapBand(view, gap);
        const left = view.x(Math.max(gap.begin, view.from));
        const right = view.x(Math.min(gap.end, view.to));
        if (right >= left)
            pen.fillRect(left, view.top(band), Math.max(right - left, 2), band.height);
    }
}

/** @param {Pen} pen @param {View} view */
function drawTrackNames(pen, view) {
    const {palette, trace} = view, column = Math.max(view.left * 0.42, 68);
    let bottom = -Infinity;
    view.groups.forEach((group, i) => {
        const y = Math.max(view.top(group), view.bands.tracks.y);
        if (!view.shows(group) || y < bottom) return;
        const {name, host} = trace.meta.groups[i], room = view.top(group) + group.height - y;
        const width = group.height < 22 ? view.left - 2 * SIZES.margin : column - SIZES.margin;
        setText(pen, palette.ink, 12, "left", 600);
        pen.fillText(ellipsize(pen, name, width), SIZES.margin, y + 7);
        setText(pen, palette.faint, 11);
        if (room >= 30) pen.fillText(ellipsize(pen, host, width), SIZES.margin, y + 22);
        bottom = y + 16;
    });
    setText(pen, palette.faint, 11, "right");
    for (const track of trace.tracks) {
        if (!view.shows(track) || track.height < 11 || view.groups[track.info.group].height < 22)
            continue;
        pen.fillText(ellipsize(pen, track.info.name, view.left - column - 12), view.left - 8,
                     view.top(track) + Math.min(track.height, 52) / 2);
    }
}

/** @param {Pen} pen @param {string} color @param {number} size @param {CanvasTextAlign} align */
function setText(pen, color, size, align = "left", weight = 400) {
    pen.font = `${weight} ${size}px ${FONT}`;
    pen.fillStyle = color;
    pen.textAlign = align;
    pen.textBaseline = "middle";
}

/**
 * Runs `draw` with the pen confined to a band.
 * @param {Pen} pen @param {Band} band @param {number} left @param {number} right
 * @param {() => void} draw
 */
function clipped(pen, band, left, right, draw) {
    pen.save();
    pen.beginPath();
    pen.rect(left, band.y, right - left, band.height);
    pen.clip();
    draw();
    pen.restore();
}

/** @param {Pen} pen @param {View} view */
function drawTracks(pen, view) {
    const band = view.bands.tracks, bars = new Bars(view);
    pen.putImageData(bars.raster.image, Math.round(view.left * view.ratio),
                     Math.round(band.y * view.ratio));
    clipped(pen, band, 0, view.left, () => drawTrackNames(pen, view));
    clipped(pen, band, view.left, view.right, () => {
        setText(pen, view.palette.ink, 11, "left", 500);
        for (const span of bars.labelled) drawLabel(pen, view, span);
        if (bars.marks.length <= 2000) for (const span of bars.marks) drawMark(pen, view, span);
        drawGaps(pen, view);
        if (view.showLinks) drawLinks(pen, view, view.trace.links, 0.4);
        drawPath(pen, view);
    });
}
