// Works out how busy the workers are over time.
"use strict";

const MOST_LAYERS = 32;

/** The share of the workers that each type keeps busy, in equal columns of a window. */
class Usage {
    /** @param {Trace} trace @param {number} from @param {number} to @param {number} columns */
    constructor(trace, from, to, columns) {
        this.from = from;
        this.columns = columns;
        this.scale = columns / (to - from);
        /** @type {Float32Array[]} By type, for the types that occur. */ this.shares = [];
        /** The share in an outermost span of the runtime, of communication or of a task. */
        this.active = new Float32Array(columns);
        this.activeTypes = trace.meta.types.map(({role}) => !["wait", "region"].includes(role));
        const tracks = trace.tracks.filter((track) => track.info.workers);
        const workers = tracks.reduce((sum, track) => sum + track.info.workers, 0);
        for (const line of tracks.flatMap((track) => track.lines)) {
            for (let i = line.seek(from); i < line.spans.length; i++) {
                const span = line.spans[i];
                if (trace.begin[span] > to) break;
                this.add(line, trace.type[span], Boolean(trace.flags[span] & Flag.busy),
                         trace.begin[span], trace.end[span], 1 / workers);
            }
            if (line.cells) this.addCells(line, line.cells, trace.meta.bin, workers);
        }
    }

    /** @param {Line} line @param {Cells} cells @param {number} bin @param {number} workers */
    addCells(line, cells, bin, workers) {
        for (let i = 0; i < cells.count.length; i++)
            for (let part = cells.first[i]; part < cells.first[i + 1]; part++)
                this.add(line, cells.type[part], cells.busy[part], i * bin, (i + 1) * bin,
                         cells.share[part] * line.track.info.streams / workers);
    }

    /**
     * @param {Line} line @param {number} type @param {boolean} busy
     * @param {number} begin @param {number} end @param {number} weight
     */
    add(line, type, busy, begin, end, weight) {
        const left = Math.max(0, (begin - this.from) * this.scale);
        const right = Math.min(this.columns, (end - this.from) * this.scale);
        if (right <= left) return;
        if (busy) spread(this.shares[type] ??= new Float32Array(this.columns), left, right, weight);
        if (!line.level && this.activeTypes[type]) spread(this.active, left, right, weight);
    }

    /**
     * The top of each type's layer when they are stacked, lowest first.
     * @param {Type[]} types
     */
    layers(types) {
        const sums = new Float32Array(this.columns), rest = types.length - 1;
        const layers = [...new Set([...typesByWeight(types), rest])]
            .filter((type) => this.shares[type])
            .map((type) => ({type, tops: this.shares[type].map((share, i) => sums[i] += share)}));
        if (layers.length > MOST_LAYERS)
            layers.splice(MOST_LAYERS, Infinity, {type: rest, tops: sums});
        return layers;
    }

    mean() {
        return this.shares.reduce((sum, shares) => sum + shares.reduce((a, b) => a + b), 0) /
            this.columns;
    }
}

/**
 * @param {Float32Array} columns @param {number} left @param {number} right @param {number} weight
 */
function spread(columns, left, right, weight) {
    for (let column = Math.floor(left); column < right; column++)
        columns[column] += weight * (Math.min(right, column + 1) - Math.max(left, column));
}

/** @param {Trace} trace */
function busyWords(trace) {
    return trace.meta.hasTasks ? "in tasks" : "busy";
}
