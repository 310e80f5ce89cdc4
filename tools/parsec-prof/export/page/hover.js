// Finds what lies under the pointer, and describes it.
"use strict";

const MOST_TOOLTIP_ROWS = 40;

/** @typedef {{span: number, content: Node[]}} Hit */

/** @param {Band} band @param {number} y */
function holds(band, y) {
    return y >= band.y && y < band.y + band.height;
}

/** @param {(Node | string)[][]} rows */
function factTable(rows) {
    return element("table", "", ...rows.map((row) =>
        element("tr", "", ...row.map((cell) => element("td", "", cell)))));
}

/** @param {string} color @param {string} name */
function named(color, name) {
    return element("span", "", swatch(color), name);
}

/** @param {View} view @param {number} time */
function formatViewTime(view, time) {
    const step = (view.to - view.from) / (view.right - view.left);
    return formatInstant(view.trace.meta.origin + time, step);
}

/** @param {Trace} trace @param {Track} track */
function placeOf(trace, track) {
    return `${trace.meta.groups[track.info.group].name}, ${track.info.name}`;
}

/** @param {Trace} trace @param {number} span */
function linksOf(trace, span) {
    return trace.links.filter((link) => link.from === span || link.to === span);
}

/** @param {View} view @param {number} span @returns {Hit} */
function describeSpan(view, span) {
    const {trace} = view, type = trace.meta.types[trace.type[span]], flags = trace.flags[span];
    const duration = formatDuration(trace.end[span] - trace.begin[span]);
    const rows = [[flags & Flag.mark ? "at" : "begin",
                   formatInstant(trace.meta.origin + trace.begin[span], 1)]];
    if (!(flags & Flag.mark))
        rows.unshift(["duration", flags & Flag.unfinished ? `${duration}, never ended` : duration]);
    trace.someDetail(span, (key, value) =>
        rows.push([trace.meta.keys[key], UTF8.decode(value)]) === MOST_TOOLTIP_ROWS);
    const links = linksOf(trace, span), inputs = links.filter((link) => link.to === span).length;
    const bytes = links.reduce((sum, link) => sum + link.bytes, 0);
    if (links.length) {
        rows.push(["links", `${inputs} in, ${links.length - inputs} out` +
            (bytes ? `, ${counted(bytes, "byte")}` : "")]);
    }
    const remarks = [placeOf(trace, trace.line[span].track)];
    if (flags & Flag.critical) remarks.push("on the critical path");
    else if (flags & Flag.taken) remarks.push("on the real path");
    const title = named(view.palette.css[trace.type[span]], type.name);
    return {...describe(title, remarks.join(" · "), rows), span};
}

/**
 * @param {Node | string} title @param {string} remark @param {(Node | string)[][]} rows
 * @returns {Hit}
 */
function describe(title, remark, rows) {
    const content = [element("b", "", title), element("p", "", remark), factTable(rows)];
    return {span: -1, content};
}

/** @param {View} view @param {number} type @param {number} share */
function shareRow(view, type, share) {
    return [named(view.palette.css[type], view.trace.meta.types[type].name), formatShare(share)];
}

/** @param {View} view @param {Line} line @param {number} time */
function describeCell(view, line, time) {
    const {cells} = line, {bin} = view.trace.meta, i = Math.floor(time / bin);
    if (!cells || !(cells.first[i] < cells.first[i + 1])) return null;
    const rows = cells.type.slice(cells.first[i], cells.first[i + 1])
        .map((type, part) => shareRow(view, type, cells.share[cells.first[i] + part]));
    const remark = `${placeOf(view.trace, line.track)} · ${counted(cells.count[i], "span")} began`;
    return describe(`Summary of ${formatDuration(bin)}`, remark, rows);
}

/**
 * The span of a line that is nearest to `time`, within `slack`, or -1.
 * @param {Trace} trace @param {Line} line @param {number} time @param {number} slack
 */
function spanNear(trace, line, time, slack) {
    let best = -1, nearest = slack;
    for (let i = line.seek(time - slack); i < line.spans.length && nearest > 0; i++) {
        const span = line.spans[i];
        if (trace.begin[span] > time + slack) break;
        const distance = Math.max(trace.begin[span] - time, time - trace.end[span], 0);
        if (distance <= nearest) [best, nearest] = [span, distance];
    }
    return best;
}

/** @param {View} view @param {number} y On the canvas. */
function trackAt(view, y) {
    const {tracks} = view.bands;
    return holds(tracks, y) && view.trace.tracks.find((t) => holds(t, y - tracks.y + view.scroll));
}

/** @param {View} view @param {number} time @param {number} y */
function hitTracks(view, time, y) {
    const {trace} = view, pixel = view.time(1) - view.time(0);
    const inner = y - view.bands.tracks.y + view.scroll, track = trackAt(view, y);
    const lines = track ? track.lines.filter((line) => holds(line, inner)).reverse() : [];
    for (const slack of [pixel / 2, 4 * pixel]) {
        for (const line of lines) {
            const span = spanNear(trace, line, time, slack);
            const hit = span >= 0 ? describeSpan(view, span) : describeCell(view, line, time);
            if (hit) return hit;
        }
    }
    const gap = trace.gaps.find((g) =>
        g.begin - pixel <= time && time <= g.end + 2 * pixel && holds(gapBand(view, g), inner));
    return gap ? describe("Not recorded", gap.cause, [
        ["duration", formatDuration(gap.end - gap.begin)], ["events", formatCount(gap.count)],
    ]) : null;
}

/** @param {View} view @param {Usage} usage @param {number} time */
function hitUsage(view, usage, time) {
    const column = Math.min(usage.columns - 1, Math.floor((time - usage.from) * usage.scale));
    const parts = usage.shares.flatMap((shares, type) => [{type, share: shares[column]}])
        .filter(({share}) => share > 0).sort((a, b) => b.share - a.share);
    const total = parts.reduce((sum, {share}) => sum + share, 0);
    const rows = parts.slice(0, 12).map(({type, share}) => shareRow(view, type, share));
    const overhead = usage.active[column] - total;
    if (overhead > 0.001)
        rows.push([named(view.palette.overhead, "runtime and messages"), formatShare(overhead)]);
    const title = `${formatShare(Math.min(total, 1))} of the workers ${usageWords(view.trace)}`;
    return describe(title, formatViewTime(view, time), rows);
}

/** @param {View} view @param {number} time @param {number} y */
function hitChart(view, time, y) {
    const chart = Math.floor((y - view.bands.charts.y) / (SIZES.chart + SIZES.gap));
    const rows = chartSeries(view, chart).flatMap(({points, color, label}) => {
        const point = points[pointAt(points, time)];
        if (!point) return [];
        const range = [...new Set([point.low, point.high])].map(formatValue).join(" to ");
        return [[named(color, label), range]];
    });
    return describe(view.charts[chart], formatViewTime(view, time), rows);
}

/** @param {View} view @param {Usage} usage @param {number} x @param {number} y */
function hitTest(view, usage, x, y) {
    const {bands, trace, path} = view, time = view.time(x);
    if (x < view.left) {
        const track = trackAt(view, y);
        return track ? describe(placeOf(trace, track), trace.meta.groups[track.info.group].host,
                                [[`Click to ${track.expanded ? "collapse" : "expand"}`]]) : null;
    }
    if (x > view.right) return null;
    if (holds(bands.usage, y)) return hitUsage(view, usage, time);
    if (holds(bands.tracks, y)) return hitTracks(view, time, y);
    if (holds(bands.charts, y)) return hitChart(view, time, y);
    const own = holds(bands.path, y) &&
        view.ownPath.find(({begin, end}) => begin <= time && time <= end);
    if (own) {
        return describe("own code", `Rank ${own.rank} · on the critical path`,
                        [["duration", formatDuration(own.end - own.begin)],
                         ["begin", formatInstant(trace.meta.origin + own.begin, 1)]]);
    }
    const span = path[bisect(path.length, (i) => trace.begin[path[i]] <= time) - 1];
    const isOnPath = holds(bands.path, y) && trace.end[span] >= view.time(x - 2);
    return isOnPath ? describeSpan(view, span) : null;
}
