// Decides which spans stand out: those that match the search, among the types picked in the legend.
"use strict";

class Search {
    /** @param {Trace} trace */
    constructor(trace) {
        this.trace = trace;
        this.query = "";
        /** @type {Set<number>} */ this.picked = new Set();
        this.active = false;
        this.hasConditions = false;
        this.types = trace.meta.types.map(() => true);
        this.spans = new Uint8Array(trace.begin.length).fill(1);
        /** @type {number[]} In time order. */ this.hits = [];
    }

    /** A word is part of a type's name, `field=value`, or a duration such as `>2ms`. */
    update() {
        const {trace} = this;
        /** @type {string[]} */ const parts = [];
        /** @type {((span: number) => boolean)[]} */ const conditions = [];
        for (const word of this.query.split(/\s+/).filter(Boolean)) {
            const condition = this.durationCondition(word) ?? this.fieldCondition(word);
            if (condition) conditions.push(condition);
            else parts.push(word.toLowerCase());
        }
        this.hasConditions = conditions.length > 0;
        this.active = this.hasConditions || parts.length > 0 || this.picked.size > 0;
        this.types = trace.meta.types.map(({name}, type) =>
            (!this.picked.size || this.picked.has(type)) &&
            parts.every((part) => name.toLowerCase().includes(part)));
        this.hits = [];
        trace.type.forEach((type, span) => {
            this.spans[span] = Number(this.types[type] && conditions.every((test) => test(span)));
            if (this.active && this.spans[span]) this.hits.push(span);
        });
        this.hits.sort((a, b) => trace.begin[a] - trace.begin[b]);
    }

    /** @param {string} word */
    durationCondition(word) {
        const match = /^([<>])(\d*\.?\d+)(ns|us|µs|ms|s)$/.exec(word);
        const unit = match && TIME_UNITS.find(([, name]) => name === match[3].replace("u", "µ"));
        if (!match || !unit) return null;
        const {begin, end} = this.trace;
        const bound = Number(match[2]) * unit[0], sign = match[1] === ">" ? 1 : -1;
        return (/** @type {number} */ span) => sign * (end[span] - begin[span] - bound) > 0;
    }

    /** @param {string} word */
    fieldCondition(word) {
        const match = /^([^=]+)=(.+)$/.exec(word);
        const wantedKey = match ? this.trace.meta.keys.indexOf(match[1]) : -1;
        if (!match || wantedKey < 0) return null;
        const wanted = new TextEncoder().encode(match[2]);
        return (/** @type {number} */ span) => this.trace.someDetail(span, (key, value) =>
            key === wantedKey && value.length === wanted.length &&
            value.every((byte, i) => byte === wanted[i]));
    }

    /**
     * Summed-up spans have a type, but no fields or durations of their own.
     * @param {number} type
     */
    matchesSummed(type) {
        return this.types[type] && !this.hasConditions;
    }

    describe() {
        if (!this.active) return "";
        const {meta, begin, end} = this.trace;
        if (meta.bin && this.hasConditions) return `${formatCount(this.hits.length)} of those kept`;
        const types = meta.types.filter((_, type) => this.types[type]);
        const count = meta.bin ? types.reduce((sum, type) => sum + type.count, 0) :
            this.hits.length;
        const total = meta.bin ? types.reduce((sum, type) => sum + type.total, 0) :
            this.hits.reduce((sum, span) => sum + end[span] - begin[span], 0);
        return count ? `${counted(count, "span")}, ${formatDuration(total)}` : "no match";
    }
}
