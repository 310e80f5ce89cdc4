// Formats numbers, and builds elements. Names from a trace only ever become text nodes.
"use strict";

/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];
const FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif';

/** @param {number} ns */
function timeUnit(ns) {
    return TIME_UNITS.find(([size]) => Math.abs(ns) >= size) ?? TIME_UNITS[3];
}

/**
 * Three significant digits.
 * @param {number} ns
 */
function formatDuration(ns) {
    const [size, unit] = timeUnit(ns);
    const value = Math.abs(ns / size);
    const decimals = size === 1 || value >= 100 ? 0 : value >= 10 ? 1 : 2;
    return `${(ns / size).toFixed(decimals)} ${unit}`;
}

/**
 * A time in the unit that suits `scale`, with enough digits to tell `step` apart.
 * @param {number} ns @param {number} step
 */
function formatInstant(ns, step, scale = ns) {
    const [size, unit] = timeUnit(scale);
    const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9));
    return `${(ns / size).toFixed(decimals)} ${unit}`;
}

/** @param {number} count */
function formatCount(count) {
    return count.toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} value */
function formatValue(value) {
    const power = Math.floor(Math.log10(Math.abs(value)) / 3);
    if (Math.abs(value) < 1e4 || power > 5) return String(Number(value.toPrecision(4)));
    return `${Number((value / 1000 ** power).toPrecision(3))} ${" kMGTP"[power]}`;
}

/** @param {number} share */
function formatShare(share) {
    if (share > 0 && share < 0.001) return "<0.1%";
    return `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
}

/**
 * A type's name without its taskpool, where room is short.
 * @param {string} name
 */
function shortName(name) {
    return name.split("::").pop() || name;
}

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/** @param {string} color */
function swatch(color) {
    const made = element("i", "swatch");
    made.style.background = color;
    return made;
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} width */
function ellipsize(pen, text, width) {
    if (pen.measureText(text).width <= width) return text;
    const letters = Array.from(text);
    const cut = (/** @type {number} */ count) => `${letters.slice(0, count).join("")}…`;
    const count = bisect(letters.length, (i) => pen.measureText(cut(i + 1)).width <= width);
    return count > 1 ? cut(count) : "";
}
