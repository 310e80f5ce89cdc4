// Chooses colours: strong ones for the work that takes the most time, quiet ones for overheads.
"use strict";

/** @typedef {[number, number, number]} Rgb */

const WORK_COLORS = ["#3b7dd8", "#f2a03d", "#2fae8f", "#e2566b", "#8e6bd8", "#56bfe0", "#d873b8",
                     "#98bb3f", "#b9794a", "#2b5aa0", "#e6c93c", "#217f78"];
const MARK_COLORS = ["#5d6b84", "#a8884f", "#5f9a9a", "#a06a8a", "#7f8f4f"];
/** @type {Record<string, string[] | undefined>} */
const ROLE_COLORS = {
    runtime: ["#8a97ab", "#b3bdcc", "#66748a", "#a39fba", "#8fa9ad"],
    wait: ["#d5cfc4", "#c4b9a8", "#e0d3bd"],
    communication: ["#b07fe0", "#ef8fb5", "#7453b8", "#cf5f9f", "#c9aef0"],
    transfer: ["#4fb8c4", "#2b8a99", "#8fd6d0"],
    other: ["#9aa3b2"],
    resource: ["#b5c48f", "#94a86b", "#cfd8ad"],
};

/** @param {string} hex "#RRGGBB" @returns {Rgb} */
function parseColor(hex) {
    const value = parseInt(hex.trim().slice(1), 16);
    return [value >> 16, (value >> 8) & 255, value & 255];
}

/**
 * Type numbers, tasks first and then by the time they take.
 * @param {Type[]} types
 */
function typesByWeight(types) {
    const isTask = (/** @type {number} */ type) => Number(types[type].role === "task");
    return types.map((_, type) => type).filter((type) => types[type].count > 0)
        .sort((a, b) => isTask(b) - isTask(a) || types[b].total - types[a].total);
}

class Palette {
    /** @param {Type[]} types @param {boolean} ownColors Whether to use those of the trace. */
    constructor(types, ownColors) {
        const style = getComputedStyle(document.documentElement);
        const read = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
        this.paper = read("card");
        this.band = read("band");
        this.rule = read("rule");
        this.overhead = read("overhead");
        this.ink = read("ink");
        this.faint = read("faint");
        this.accent = read("accent");
        this.alert = read("alert");

        /** One per type, and a last one for what a search leaves out. */
        this.css = [...types.map((type) => type.color), read("dimmed")];
        this.dimmed = types.length;
        /** @type {Map<string[], number>} */
        const used = new Map();
        for (const type of ownColors ? [] : typesByWeight(types)) {
            const {role, total} = types[type];
            const colors = total ? ROLE_COLORS[role] ?? WORK_COLORS : MARK_COLORS;
            const taken = used.get(colors) ?? 0;
            this.css[type] = colors[taken % colors.length];
            used.set(colors, taken + 1);
        }
        this.rgb = this.css.map(parseColor);
    }

    /**
     * A colour for text on top of a paint.
     * @param {number} paint
     */
    textOn(paint) {
        const [red, green, blue] = this.rgb[paint];
        return 0.299 * red + 0.587 * green + 0.114 * blue > 155 ? "#1b2433" : "#ffffff";
    }
}
