// Decodes the trace that the page carries. ../html/records.h describes the bytes.
"use strict";

/**
 * @typedef {{name: string, color: string, role: string, count: number, total: number,
 *   takesOver: boolean, isActive: boolean}} Type
 *   By the report's rules, a span that takes over interrupts the task around it, and an active
 *   one is neither a wait nor a region.
 * @typedef {{name: string, host: string}} Group
 * @typedef {{group: number, name: string, role: string, streams: number,
 *   workers: number}} TrackInfo
 * @typedef {{title: string, version: string, origin: number, duration: number, ranks: number,
 *   streams: number, spans: number, bin: number, bins: number, hasTasks: boolean,
 *   timeAxis: string, axisText: string,
 *   elapsed: [begin: number, end: number], notes: string[], keys: string[], types: Type[],
 *   groups: Group[], tracks: TrackInfo[], series: {chart: string, label: string}[]}} Meta
 * @typedef {{from: number, to: number, kind: number, leaves: number, enters: number,
 *   bytes: number}} Link
 * @typedef {{group: number, track: number, begin: number, end: number, count: number,
 *   cause: string}} Gap
 * @typedef {{time: number, low: number, high: number, last: number}} Point
 */

const Flag = {outermost: 1, critical: 2, taken: 4, unfinished: 8, mark: 16};
const Level = {binnedDepths: 8, firstLane: 16, marks: 48};
const LINK_KINDS = ["dependency", "spawn", "message"];
const UTF8 = new TextDecoder();

class Cursor {
    /** @param {Uint8Array} bytes */
    constructor(bytes, at = 0) {
        this.bytes = bytes;
        this.at = at;
    }

    uint() {
        let value = 0;
        for (let scale = 1; ; scale *= 128) {
            const byte = this.bytes[this.at++];
            value += (byte & 127) * scale;
            if (!(byte & 128)) return value;
        }
    }

    int() {
        const value = this.uint();
        return value % 2 ? -(value + 1) / 2 : value / 2;
    }

    double() {
        this.at += 8;
        return new DataView(this.bytes.buffer, this.at - 8, 8).getFloat64(0, true);
    }

    blob() {
        const length = this.uint();
        this.at += length;
        return this.bytes.subarray(this.at - length, this.at);
    }

    text() {
        return UTF8.decode(this.blob());
    }
}

/** The short spans of a line, summed up per bin of time. Bin i has parts first[i] to first[i+1]. */
class Cells {
    /** @param {Cursor} cursor @param {number} bins */
    constructor(cursor, bins) {
        this.count = new Float64Array(bins);
        this.first = new Uint32Array(bins + 1);
        /** @type {number[]} */ this.type = [];
        /** @type {boolean[]} */ this.outermost = [];
        /** @type {number[]} */ this.share = [];
        for (let bin = 0; bin < bins; bin++) {
            this.count[bin] = cursor.uint();
            for (let parts = cursor.uint(); parts > 0; parts--) {
                const key = cursor.uint();
                this.type.push(key >> 1);
                this.outermost.push(Boolean(key & 1));
                this.share.push(cursor.uint() / 1000);
            }
            this.first[bin + 1] = this.type.length;
        }
    }
}

/** One nesting depth or lane of a track, or its marks. */
class Line {
    /** @param {Track} track @param {number} level */
    constructor(track, level) {
        this.track = track;
        this.level = level;
        /** @type {number[]} Ordered by begin. */ this.spans = [];
        /** @type {number[]} The latest end so far, for bisection. */ this.reach = [];
        /** @type {Cells | null} */ this.cells = null;
        this.y = 0;
        this.height = 0;
    }

    /**
     * The position of the first span that ends at `time` or later.
     * @param {number} time
     */
    seek(time) {
        return bisect(this.reach.length, (i) => this.reach[i] < time);
    }
}

/** A stream, or several that a summary has folded together. */
class Track {
    /** @param {TrackInfo} info */
    constructor(info) {
        this.info = info;
        /** @type {Line[]} */ this.lines = [];
        this.expanded = false;
        this.y = 0;
        this.height = 0;
    }

    /** @param {number} level */
    line(level) {
        return this.lines[level] ??= new Line(this, level);
    }
}

/** Spans are numbers that index the columns. Times count from `meta.origin`. */
class Trace {
    /** @param {Meta} meta @param {Uint8Array} bytes */
    constructor(meta, bytes) {
        this.meta = meta;
        this.bytes = bytes;
        this.tracks = meta.tracks.map((info) => new Track(info));
        /** @type {number[]} */ this.begin = [];
        /** @type {number[]} */ this.end = [];
        /** @type {number[]} */ this.type = [];
        /** @type {number[]} */ this.flags = [];
        /** @type {number[]} Offsets in `bytes`. */ this.details = [];
        /** @type {Line[]} */ this.line = [];
        /** @type {number[]} */ this.spanOfRow = [];
        /** @type {Link[]} */ this.links = [];
        /** @type {Gap[]} */ this.gaps = [];
        /** @type {Point[][]} */ this.points = meta.series.map(() => []);

        const readers =
            [this.readSpan, this.readCells, this.readLink, this.readGap, this.readPoint];
        for (const cursor = new Cursor(bytes); cursor.at < bytes.length;)
            readers[cursor.uint()].call(this, cursor);
        for (const track of this.tracks) {
            track.lines = track.lines.filter(Boolean);
            track.lines.forEach((line) => this.index(line));
        }
        for (const points of this.points) points.sort((a, b) => a.time - b.time);
        /** For each span, what around() gives. */
        this.outer = Int32Array.from(this.line, (line, span) =>
            this.around(line, this.begin[span], this.end[span]));
    }

    /**
     * The innermost span around a stretch of a line that is no region, if it is a task or inside
     * one; else -1. The last nesting depth has spans that overlap, and is left out.
     * @param {Line} line @param {number} begin @param {number} end
     */
    around(line, begin, end) {
        const depths = this.meta.bin ? Level.binnedDepths : Level.firstLane, {lines} = line.track;
        if (!this.meta.hasTasks || line.level >= depths - 1) return -1;
        let innermost = -1;
        for (let i = lines.indexOf(line) - 1; i >= 0; i--) {
            const span = lines[i].spans[lines[i].seek(end)];
            if (span === undefined || this.begin[span] > begin) continue;
            if (innermost < 0 && this.meta.types[this.type[span]].takesOver) innermost = span;
            if (this.flags[span] & Flag.outermost) return innermost;
        }
        return -1;
    }

    /** @param {Cursor} cursor */
    readSpan(cursor) {
        const span = this.begin.length;
        const line = this.tracks[cursor.uint()].line(cursor.uint());
        line.spans.push(span);
        this.line.push(line);
        this.type.push(cursor.uint());
        const flags = cursor.uint();
        this.flags.push(flags);
        this.begin.push((span ? this.begin[span - 1] : 0) + cursor.int());
        this.end.push(this.begin[span] + cursor.uint());
        if (!(flags & (Flag.mark | Flag.unfinished))) this.spanOfRow.push(span);
        this.details.push(cursor.at);
        const length = cursor.uint();
        cursor.at += length;
    }

    /** @param {Cursor} cursor */
    readCells(cursor) {
        const line = this.tracks[cursor.uint()].line(cursor.uint());
        line.cells = new Cells(cursor, this.meta.bins);
    }

    /** @param {Cursor} cursor */
    readLink(cursor) {
        const from = this.spanOfRow[cursor.uint()], to = this.spanOfRow[cursor.uint()];
        const kind = cursor.uint();
        const leaves = (this.links[this.links.length - 1]?.leaves ?? 0) + cursor.int();
        const enters = leaves + cursor.int();
        this.links.push({from, to, kind, leaves, enters, bytes: cursor.uint()});
    }

    /** @param {Cursor} cursor */
    readGap(cursor) {
        this.gaps.push({
            group: cursor.uint(), track: cursor.int(), begin: cursor.int(), end: cursor.int(),
            count: cursor.uint(), cause: cursor.text(),
        });
    }

    /** @param {Cursor} cursor */
    readPoint(cursor) {
        this.points[cursor.uint()].push({
            time: cursor.int(), low: cursor.double(), high: cursor.double(), last: cursor.double(),
        });
    }

    /** @param {Line} line */
    index(line) {
        line.spans.sort((a, b) => this.begin[a] - this.begin[b]);
        let reach = -Infinity;
        line.reach = line.spans.map((span) => reach = Math.max(reach, this.end[span]));
    }

    /**
     * Whether `test` accepts one of a span's attributes.
     * @param {number} span @param {(key: number, value: Uint8Array) => boolean} test
     */
    someDetail(span, test) {
        const cursor = new Cursor(this.bytes, this.details[span]);
        const end = cursor.uint() + cursor.at;
        while (cursor.at < end)
            if (test(cursor.uint(), cursor.blob())) return true;
        return false;
    }

    /**
     * The spans that have a flag, in time order.
     * @param {number} flag
     */
    flagged(flag) {
        /** @type {number[]} */
        const spans = [];
        this.flags.forEach((flags, span) => flags & flag && spans.push(span));
        return spans.sort((a, b) => this.begin[a] - this.begin[b]);
    }
}

/**
 * The first of `count` positions for which `isBefore` is false.
 * @param {number} count @param {(position: number) => boolean} isBefore
 */
function bisect(count, isBefore) {
    let low = 0;
    for (let high = count; low < high;) {
        const middle = (low + high) >>> 1;
        if (isBefore(middle)) low = middle + 1;
        else high = middle;
    }
    return low;
}

async function loadTrace() {
    const text = atob(byId("records").textContent ?? "");
    const packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
    // @ts-ignore: TypeScript before 5.1 does not know DecompressionStream.
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
    return new Trace(JSON.parse(byId("meta").textContent ?? ""), bytes);
}
