// Draws what joins spans: links, and the highlighted path.
"use strict";

const MOST_ARROWS = 3000;
const MOST_PATH_STEPS = 300;

/**
 * The height at which arrows meet a span: below its label, where there is room.
 * @param {View} view @param {number} span
 */
function anchorOf(view, span) {
    const line = view.trace.line[span];
    return view.top(line) + line.height * (line.height >= 24 ? 0.8 : 0.5);
}

/**
 * A curve with a dot at its end.
 * @param {Pen} pen @param {View} view @param {Pick<Link, "from" | "to" | "leaves" | "enters">} link
 */
function drawArrow(pen, view, link) {
    const limit = (/** @type {number} */ x) => Math.min(Math.max(x, -1e5), 1e5);
    const x0 = limit(view.x(link.leaves)), x1 = limit(view.x(link.enters));
    const y0 = anchorOf(view, link.from), y1 = anchorOf(view, link.to);
    const bend = Math.min(Math.abs(x1 - x0) / 2, 60);
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0 + bend, y0, x1 - bend, y1, x1, y1);
    pen.stroke();
    pen.beginPath();
    pen.arc(x1, y1, 2, 0, 2 * Math.PI);
    pen.fill();
}

/** @param {Pen} pen @param {View} view @param {Link[]} links @param {number} alpha */
function drawLinks(pen, view, links, alpha) {
    const shown = links.filter(({leaves, enters}) =>
        Math.max(leaves, enters) >= view.from && Math.min(leaves, enters) <= view.to);
    if (shown.length > MOST_ARROWS) {
        const text = `Zoom in to see these ${formatCount(shown.length)} links`;
        setText(pen, view.palette.paper, 12, "right");
        const width = pen.measureText(text).width + 16;
        pen.fillRect(view.right - width, view.bands.tracks.y, width, 22);
        pen.fillStyle = view.palette.ink;
        pen.fillText(text, view.right - 8, view.bands.tracks.y + 11);
        return;
    }
    pen.globalAlpha = alpha;
    pen.lineWidth = 1;
    pen.strokeStyle = pen.fillStyle = view.palette.ink;
    for (const link of shown) {
        pen.setLineDash(LINK_KINDS[link.kind] === "message" ? [4, 3] : []);
        drawArrow(pen, view, link);
    }
    pen.setLineDash([]);
    pen.globalAlpha = 1;
}

/** @param {Pen} pen @param {View} view @param {number} span */
function outline(pen, view, span) {
    const {begin, end, line} = view.trace;
    const left = Math.max(view.x(begin[span]), -9), right = Math.min(view.x(end[span]), 1e5);
    if (right < view.left || left > view.right) return;
    pen.strokeRect(left, view.top(line[span]) + 0.75, Math.max(right - left - 0.5, 0.5),
                   Math.max(line[span].height - 1.5, 0.5));
}

/**
 * The positions in the path of the spans in view, and of one more on each side.
 * @param {View} view
 */
function pathRange(view) {
    const {path} = view, {begin} = view.trace;
    return [Math.max(0, bisect(path.length, (i) => begin[path[i]] < view.from) - 1),
            Math.min(path.length, bisect(path.length, (i) => begin[path[i]] <= view.to) + 1)];
}

/**
 * Outlines the path, unless it is so dense that it would hide the spans.
 * @param {Pen} pen @param {View} view
 */
function drawPath(pen, view) {
    const {begin, end} = view.trace, spans = view.path.slice(...pathRange(view));
    if (spans.length > MOST_PATH_STEPS) return;
    pen.strokeStyle = pen.fillStyle = view.palette.ink;
    pen.lineWidth = 1.5;
    spans.forEach((to, i) => {
        outline(pen, view, to);
        const from = spans[i - 1];
        if (i) drawArrow(pen, view, {from, to, leaves: end[from], enters: begin[to]});
    });
}

/**
 * The path alone on one row, where the waits between its spans show.
 * @param {Pen} pen @param {View} view
 */
function drawPathStrip(pen, view) {
    const {trace, palette} = view, {y, height} = view.bands.path;
    setText(pen, palette.ink, 12, "left", 600);
    pen.fillText(view.pathFlag === Flag.critical ? "Critical path" : "Real path", SIZES.margin,
                 y + height / 2);
    clipped(pen, view.bands.path, view.left, view.right, () => {
        fillBand(pen, view, view.bands.path);
        for (const {rank, begin, end} of view.ownPath) {
            const left = Math.max(view.x(begin), view.left);
            const width = Math.min(view.x(end), view.right) - left, label = `rank ${rank}`;
            if (width <= 0) continue;
            pen.fillStyle = palette.accent;
            pen.fillRect(left, y, width > 5 ? width - 1 : Math.max(width, 0.25), height);
            setText(pen, palette.paper, 10);
            if (width > 20 && pen.measureText(label).width < width - 6)
                pen.fillText(label, left + 3, y + height / 2);
        }
        for (const span of view.path.slice(...pathRange(view))) {
            const left = Math.max(view.x(trace.begin[span]), 0);
            const right = Math.min(view.x(trace.end[span]), view.width);
            pen.fillStyle = palette.css[trace.type[span]];
            const width = right - left;
            pen.fillRect(left, y, width > 5 ? width - 1 : Math.max(width, 0.25), height);
        }
    });
}
