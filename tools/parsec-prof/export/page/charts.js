// Draws what changes over time: the axis, utilisation, counters, and the overview of the whole run.
"use strict";

/**
 * Fills each column of a band up to a share of its height.
 * @param {Pen} pen @param {View} view @param {Band} band @param {Float32Array} tops
 * @param {string} color
 */
function fillColumns(pen, view, band, tops, color) {
    const width = (view.right - view.left) / tops.length, bottom = band.y + band.height;
    pen.fillStyle = color;
    pen.beginPath();
    pen.moveTo(view.left, bottom);
    tops.forEach((top, i) => {
        pen.lineTo(view.left + i * width, bottom - band.height * Math.min(top, 1));
        pen.lineTo(view.left + (i + 1) * width, bottom - band.height * Math.min(top, 1));
    });
    pen.lineTo(view.right, bottom);
    pen.fill();
}

/** @param {Pen} pen @param {View} view @param {Band} band */
function fillBand(pen, view, band) {
    fillColumns(pen, view, band, Float32Array.of(1), view.palette.band);
}

/** @param {Pen} pen @param {View} view */
function drawAxis(pen, view) {
    const {origin} = view.trace.meta, {step, times} = view.ticks();
    const scale = Math.max(Math.abs(origin + view.from), Math.abs(origin + view.to));
    for (const time of times) {
        const x = Math.round(view.x(time)), text = formatInstant(origin + time, step, scale);
        setText(pen, view.palette.faint, 11, "center");
        if (x + pen.measureText(text).width / 2 < view.width) pen.fillText(text, x, 11);
        pen.fillRect(x, SIZES.axis - 6, 1, 4);
    }
}

/**
 * A chart's name, a line below it, and the ends of its scale.
 * @param {Pen} pen @param {View} view @param {Band} band @param {string[]} texts
 */
function drawChartName(pen, view, band, [name, detail, high, low]) {
    setText(pen, view.palette.faint, 10, "right");
    pen.fillText(high, view.left - 8, band.y + 5);
    pen.fillText(low, view.left - 8, band.y + band.height - 5);
    const room = view.left - SIZES.margin - 14 - pen.measureText(high).width;
    setText(pen, view.palette.ink, 12, "left", 600);
    pen.fillText(ellipsize(pen, name, room), SIZES.margin, band.y + 7);
    setText(pen, view.palette.faint, 11);
    pen.fillText(ellipsize(pen, detail, room), SIZES.margin, band.y + 23);
}

/** @param {Pen} pen @param {View} view @param {Usage} usage */
function drawUsage(pen, view, usage) {
    const {palette, search} = view, band = view.bands.usage;
    fillBand(pen, view, band);
    fillColumns(pen, view, band, usage.active, palette.overhead);
    for (const {type, tops} of usage.layers(view.trace.meta.types).reverse())
        fillColumns(pen, view, band, tops, palette.css[search.types[type] ? type : palette.dimmed]);
    const detail = `${formatShare(usage.mean())} ${usageWords(view.trace)}`;
    drawChartName(pen, view, band, ["Utilisation", detail, "100%", "0"]);
}

/** @param {View} view @param {number} chart */
function chartSeries(view, chart) {
    const {meta, points} = view.trace;
    return meta.series.map((series, i) => ({...series, points: points[i]}))
        .filter((series) => series.chart === view.charts[chart] && series.points.length)
        .map((series, i) => ({...series, color: WORK_COLORS[i % WORK_COLORS.length]}));
}

/**
 * The position of the point that holds at `time`, or -1.
 * @param {Point[]} points @param {number} time
 */
function pointAt(points, time) {
    return bisect(points.length, (i) => points[i].time <= time) - 1;
}

/**
 * Steps from value to value, with one stroke through the range of each pixel column.
 * @param {Pen} pen @param {View} view @param {Point[]} points @param {(value: number) => number} y
 */
function traceSteps(pen, view, points, y) {
    const x = (/** @type {number} */ i) =>
        Math.round(Math.max(view.x(points[i].time), view.left - 2));
    for (let i = 0; i < points.length; i++) {
        const column = x(i);
        let {low, high} = points[i];
        for (; i + 1 < points.length && x(i + 1) === column; i++) {
            low = Math.min(low, points[i + 1].low);
            high = Math.max(high, points[i + 1].high);
        }
        for (const value of [low, high, points[i].last]) pen.lineTo(column, y(value));
        pen.lineTo(i + 1 < points.length ? x(i + 1) : view.right + 2, y(points[i].last));
    }
}

/** @param {Pen} pen @param {View} view @param {number} chart */
function drawCounter(pen, view, chart) {
    const band = {y: view.bands.charts.y + chart * (SIZES.chart + SIZES.gap), height: SIZES.chart};
    const all = chartSeries(view, chart).map(({points, ...rest}) => ({...rest, points:
        points.slice(Math.max(pointAt(points, view.from), 0), pointAt(points, view.to) + 1)}));
    let low = 0, high = 0;
    for (const point of all.flatMap((series) => series.points)) {
        low = Math.min(low, point.low);
        high = Math.max(high, point.high);
    }
    const y = (/** @type {number} */ value) =>
        band.y + 2 + (band.height - 3) * (high > low ? (high - value) / (high - low) : 1);
    fillBand(pen, view, band);
    clipped(pen, band, view.left, view.right, () => {
        for (const {points, color} of all.filter((series) => series.points.length)) {
            pen.strokeStyle = pen.fillStyle = color;
            pen.lineWidth = 1.25;
            pen.lineJoin = "round";
            pen.beginPath();
            traceSteps(pen, view, points, y);
            pen.stroke();
            pen.lineTo(view.right + 2, y(0));
            pen.lineTo(Math.max(view.x(points[0].time), view.left - 2), y(0));
            pen.globalAlpha = 0.2 / all.length;
            pen.fill();
            pen.globalAlpha = 1;
        }
    });
    const detail = all.length > 1 ? counted(all.length, "rank") : all[0]?.label ?? "";
    drawChartName(pen, view, band, [view.charts[chart], detail, ...[high, low].map(formatValue)]);
}

/**
 * The whole run, with the window marked on it.
 * @param {Pen} pen @param {View} view @param {Usage} usage
 */
function drawOverview(pen, view, usage) {
    const {palette} = view, band = view.bands.overview;
    const typed = usage.layers(view.trace.meta.types).pop()?.tops;
    const tops = usage.active.map((share, i) => Math.max(share, typed?.[i] ?? 0));
    const highest = Math.max(...tops) || 1;
    fillBand(pen, view, band);
    fillColumns(pen, view, band, tops.map((top) => top / highest), palette.overhead);
    const scale = (view.right - view.left) / view.duration;
    const left = view.left + view.from * scale, width = Math.max((view.to - view.from) * scale, 2);
    pen.fillStyle = pen.strokeStyle = palette.accent;
    pen.globalAlpha = 0.1;
    pen.fillRect(left, band.y, width, band.height);
    pen.globalAlpha = 1;
    pen.lineWidth = 1;
    pen.strokeRect(left + 0.5, band.y + 0.5, width - 1, band.height - 1);
    setText(pen, palette.faint, 11);
    pen.fillText(`${formatDuration(view.to - view.from)} of ${formatDuration(view.duration)}`,
                 SIZES.margin, band.y + band.height / 2);
}
