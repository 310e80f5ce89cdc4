// Shows the report: its verdict and main figures above the timeline, and its tables below.
"use strict";

/**
 * `figures` is the output of `parsec-prof report --json`, with only the first rows of each table.
 * @typedef {Record<string, any>} Figures
 * @typedef {{text: string, figures?: Figures}} RunReport
 * @typedef {[key: string, label: string, color: string][]} Parts
 */

const MOST_TABLE_ROWS = 16;

/** @type {Parts} */
const WORKER_TIMES = [["task_ns", "tasks", "#3b7dd8"], ["region_ns", "regions", "#56bfe0"],
                      ["runtime_ns", "runtime", "#8a97ab"],
                      ["communication_ns", "communication", "#b07fe0"],
                      ["idle_ns", "idle", "var(--dimmed)"]];
/** @type {Parts} */
const PATH_TIMES = [["task_ns", "tasks", "#3b7dd8"], ["runtime_ns", "runtime", "#8a97ab"],
                    ["message_ns", "messages", "#b07fe0"], ["queued_ns", "queued", "#f2a03d"]];

/** @param {[share: number, color: string, title: string][]} pieces */
function bar(pieces) {
    return element("div", "bar", ...pieces.map(([share, color, title]) => {
        const piece = element("div", "");
        Object.assign(piece.style, {width: `${100 * share}%`, background: color});
        piece.title = title;
        return piece;
    }));
}

/** @param {Parts} parts @param {Figures} times */
function sharesOf(parts, times) {
    const total = parts.reduce((sum, [key]) => sum + times[key], 0) || 1;
    return parts.filter(([key]) => times[key] > 0).map(([key, label, color]) =>
        ({share: times[key] / total, color, text: `${label} ${formatShare(times[key] / total)}`}));
}

/** @param {Parts} parts @param {Figures} times */
function splitBar(parts, times) {
    return bar(sharesOf(parts, times).map(({share, color, text}) => [share, color, text]));
}

/** @param {Parts} parts @param {Figures} times */
function splitKey(parts, times) {
    return element("p", "", ...sharesOf(parts, times).map(({color, text}) => named(color, text)));
}

/** @param {string[]} header @param {(Node | string)[][]} rows */
function reportTable(header, rows) {
    const table = factTable(rows.slice(0, MOST_TABLE_ROWS));
    table.prepend(element("tr", "", ...header.map((name) => element("th", "", name))));
    const rest = element("p", "", "There are more: see parsec-prof report --all.");
    return element("div", "", table, rows.length > MOST_TABLE_ROWS ? rest : "");
}

/** @param {string} title @param {Node[]} content */
function card(title, ...content) {
    return element("section", "card", element("h2", "", title), ...content);
}

/** @param {Figures} figures */
function showHeadline(figures) {
    const capacity = figures.workers.count * figures.elapsed_ns;
    const items = [["elapsed", formatDuration(figures.elapsed_ns)]];
    if (figures.tasks) items.push(["work", formatDuration(figures.work_ns)]);
    if (figures.parallelism) {
        items.push(["critical path", formatDuration(figures.critical_path_ns)],
                   ["parallelism", figures.parallelism.toFixed(1)]);
    }
    if (figures.tasks && capacity) {
        items.push([`in tasks, on ${counted(figures.workers.count, "worker")}`,
                    formatShare(figures.workers.task_ns / capacity)]);
    }
    byId("figures").replaceChildren(...items.map(([name, value]) =>
        element("div", "", element("dt", "", name), element("dd", "", value))));
}

/** @param {Figures[]} types @param {(name: string) => string} colorOf */
function typesCard(types, colorOf) {
    const longest = types.reduce((most, type) => Math.max(most, type.total_ns), 1);
    const made = card("Time by type", reportTable(
        ["type", "role", "count", "mean", "median", "99th", "longest", "exclusive", "total", ""],
        types.map((type) => [
            named(colorOf(type.name), type.name), type.role, formatCount(type.count),
            ...["mean", "median", "p99", "max", "exclusive", "total"]
                .map((key) => formatDuration(type[`${key}_ns`] ?? 0)),
            bar([[type.total_ns / longest, colorOf(type.name), ""]]),
        ])));
    made.classList.add("wide");
    return made;
}

/** @param {Figures} figures */
function workersCard(figures) {
    /** @type {Figures[]} */
    const workers = figures.streams.filter((/** @type {Figures} */ stream) => stream.is_worker);
    const byRank = workers.length > MOST_TABLE_ROWS && figures.ranks.length > 1;
    const rows = (byRank ? figures.ranks : workers).map((/** @type {Figures} */ row) => [
        `Rank ${row.rank}, ${row.name ?? row.hostname}`, formatDuration(row.task_ns),
        formatDuration(row.idle_ns), splitBar(WORKER_TIMES, row),
    ]);
    return card("Where the workers' time went", reportTable(["", "in tasks", "idle", ""], rows),
                splitKey(WORKER_TIMES, figures.workers));
}

/** @param {Figures} figures @param {(name: string) => string} colorOf */
function pathsCard({critical_path: chain, real_path: taken}, colorOf) {
    /** @type {Figures[]} */
    const classes = chain.classes;
    return card(
        `Critical path${chain.complete ? "" : " (incomplete)"}`,
        reportTable(["type", "tasks", "time", ""], classes.map(({name, tasks, task_ns: time}) =>
            [named(colorOf(name), name), formatCount(tasks), formatDuration(time),
             bar([[time / chain.task_ns, colorOf(name), ""]])])),
        element("h2", "", "Real path, through each last-arriving input"),
        splitBar(PATH_TIMES, taken), splitKey(PATH_TIMES, taken));
}

/** @param {RunReport} report @param {View} view */
function showReport({text, figures}, view) {
    const {types} = view.trace.meta, cards = [];
    const colorOf = (/** @type {string} */ name) =>
        view.palette.css[types.findIndex((type) => type.name === name)] ?? view.palette.faint;
    byId("verdict").textContent = figures?.verdict ?? text.split("\n\n")[0];
    if (figures) {
        showHeadline(figures);
        if (figures.types.length) cards.push(typesCard(figures.types, colorOf));
        if (figures.workers.count) cards.push(workersCard(figures));
        if (figures.critical_path_ns) cards.push(pathsCard(figures, colorOf));
    }
    const full = card("Report", element("pre", "", text));
    full.classList.add("wide");
    byId("report").replaceChildren(...cards, full);
}
