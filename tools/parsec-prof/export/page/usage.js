// Works out the share of the workers in tasks over time, as the report does for the whole run.
"use strict";

const MOST_LAYERS = 32;

/** The share of the workers that is in each type, in equal columns of a window. */
class Usage {
    /** @param {Trace} trace @param {number} from @param {number} to @param {number} columns */
    constructor(trace, from, to, columns) {
        const {hasTasks, elapsed} = trace.meta;
        this.from = from;
        this.to = to;
        this.elapsed = hasTasks && elapsed[1] > elapsed[0] ? elapsed : [from, to];
        this.columns = columns;
        this.scale = columns / (to - from);
        /** @type {Float32Array[]} By type, for the types that occur. */ this.shares = [];
        /** The share in an outermost span of the runtime, of communication or of a task. */
        this.active = new Float32Array(columns);
        this.activeTypes = trace.meta.types.map((type) => type.isActive);
        const tracks = trace.tracks.filter((track) => track.info.workers);
        const workers = tracks.reduce((sum, track) => sum + track.info.workers, 0);
        for (const line of tracks.flatMap((track) => track.lines)) {
            for (let i = line.seek(from); i < line.spans.length; i++) {
                const span = line.spans[i];
                if (trace.begin[span] > to) break;
                this.add(line, trace.type[span], Boolean(trace.flags[span] & Flag.outermost),
                         trace.begin[span], trace.end[span], 1 / workers);
                if (!(trace.flags[span] & Flag.outermost))
                    this.interrupt(trace, trace.outer[span], trace.type[span],
                                   trace.begin[span], trace.end[span], 1 / workers);
            }
            if (line.cells) this.addCells(trace, line, line.cells, workers);
        }
        // Taking nested time away leaves rounding errors.
        this.shares = this.shares.map((shares) => shares.map((share) => share > 1e-6 ? share : 0));
    }

    /** @param {Trace} trace @param {Line} line @param {Cells} cells @param {number} workers */
    addCells(trace, line, cells, workers) {
        const {bin} = trace.meta;
        for (let i = 0; i < cells.count.length; i++) {
            const begin = i * bin, end = begin + bin;
            for (let part = cells.first[i]; part < cells.first[i + 1]; part++) {
                const weight = cells.share[part] * line.track.info.streams / workers;
                this.add(line, cells.type[part], cells.outermost[part], begin, end, weight);
                if (!cells.outermost[part])
                    this.interrupt(trace, trace.around(line, begin + bin / 2, begin + bin / 2),
                                   cells.type[part], begin, end, weight);
            }
        }
    }

    /**
     * @param {Line} line @param {number} type @param {boolean} outermost
     * @param {number} begin @param {number} end @param {number} weight
     */
    add(line, type, outermost, begin, end, weight) {
        if (outermost) this.spread(this.sharesOf(type), begin, end, weight);
        if (!line.level && this.activeTypes[type]) this.spread(this.active, begin, end, weight);
    }

    /**
     * Moves a nested span's time from the span that it interrupts, if any, to its own type.
     * @param {Trace} trace @param {number} outer @param {number} type
     * @param {number} begin @param {number} end @param {number} weight
     */
    interrupt(trace, outer, type, begin, end, weight) {
        const {types} = trace.meta, outerType = trace.type[outer];
        if (outer < 0 || !types[type].takesOver) return;
        if (types[outerType].role === "task")
            this.spread(this.sharesOf(outerType), begin, end, -weight);
        if (types[type].role === "task") this.spread(this.sharesOf(type), begin, end, weight);
        const change = Number(this.activeTypes[type]) - Number(this.activeTypes[outerType]);
        if (change) this.spread(this.active, begin, end, change * weight);
    }

    /** @param {number} type */
    sharesOf(type) {
        return this.shares[type] ??= new Float32Array(this.columns);
    }

    /**
     * @param {Float32Array} columns @param {number} begin @param {number} end
     * @param {number} weight
     */
    spread(columns, begin, end, weight) {
        const left = Math.max(0, (begin - this.from) * this.scale);
        const right = Math.min(this.columns, (end - this.from) * this.scale);
        for (let column = Math.floor(left); left < right && column < right; column++)
            columns[column] += weight * (Math.min(right, column + 1) - Math.max(left, column));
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

    /** The mean over the part of the window that is within the report's elapsed time. */
    mean() {
        const length = Math.min(this.to, this.elapsed[1]) - Math.max(this.from, this.elapsed[0]);
        const sum = this.shares.reduce((sum, shares) => sum + shares.reduce((a, b) => a + b), 0);
        return length > 0 ? Math.max(0, sum / this.scale / length) : 0;
    }
}

/** @param {Trace} trace */
function usageWords(trace) {
    return trace.meta.hasTasks ? "in tasks" : "in spans";
}
