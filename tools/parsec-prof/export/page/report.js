// Shows the report: its verdict and main figures above the timeline, and its tables below.
"use strict";

/**
 * `figures` is the output of `parsec-prof report --json`, with only the first rows of each table.
 * @typedef {Record<string, any>} Figures
 * `ownPieces` are the stretches of the critical path that lie outside any span.
 * @typedef {{text: string, figures?: Figures, ownPieces: number[][]}} RunReport
 * @typedef {[key: string, label: string, color: string][]} Parts
 */

const MOST_TABLE_ROWS = 16, MOST_RUNS_OF_RANKS = 6;

const EFFICIENCIES = [["parallel", "parallel efficiency"], ["load_balance", "= load balance"],
                      ["serialisation", "× serialisation"], ["transfer", "× transfer"],
                      ["mpi", "= MPI"], ["threads", "× threads"]];

/** @type {Parts} */
const WORKER_TIMES = [["task_ns", "tasks", "#3b7dd8"], ["region_ns", "other own code", "#56bfe0"],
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

/** @param {string} title @param {Node[]} content */
function wideCard(title, ...content) {
    const made = card(title, ...content);
    made.classList.add("wide");
    return made;
}

/**
 * A cause as people read it.
 * @param {string} key
 */
function causeName(key) {
    return key.replaceAll("_", " ");
}

/**
 * As "ranks 0, 4–7".
 * @param {number[]} ranks
 */
function formatRanks(ranks) {
    const firsts = ranks.filter((rank, i) => ranks[i - 1] !== rank - 1);
    const lasts = ranks.filter((rank, i) => ranks[i + 1] !== rank + 1);
    const runs = firsts.map((first, i) => (first === lasts[i] ? first : `${first}–${lasts[i]}`));
    const rest = runs.length > MOST_RUNS_OF_RANKS ? " and others" : "";
    const shown = runs.slice(0, MOST_RUNS_OF_RANKS).join(", ");
    return `rank${ranks.length > 1 ? "s" : ""} ${shown}${rest}`;
}

/** @param {Figures} finding @param {Figures} figures */
function findingItem({cause, where, ranks, lost_ns: lost, gain_ns: gain, advice}, figures) {
    const share = gain / (figures.elapsed_ns - figures.breakdown.outside_phases_ns);
    const size = gain === null ? `${formatDuration(lost)} of the workers' time`
                               : `gain ${formatDuration(gain)} (${formatShare(share)})`;
    const whose = figures.ranks.length > 1 && ranks.length ? `, on ${formatRanks(ranks)}` : "";
    return element("li", "",
                   element("div", "", element("span", "", element("b", "", causeName(cause)),
                                              ` in ${where}${whose}`), element("em", "", size)),
                   element("p", "", advice));
}

/** @param {Figures} figures */
function findingsCard(figures) {
    /** @type {Figures[]} */
    const findings = figures.findings;
    return wideCard("Findings", element("ol", "findings",
                                        ...findings.map((each) => findingItem(each, figures))));
}

/**
 * A table whose first column wraps, so that no function's name is cut away.
 * @param {string[]} header @param {(Node | string)[][]} rows
 */
function placesTable(header, rows) {
    const made = reportTable(header, rows);
    made.classList.add("places");
    return made;
}

/** @param {Figures[]} blocked */
function blockedCard(blocked) {
    const cyclesFirst = [...blocked].sort((a, b) => b.in_cycle - a.in_cycle);
    return wideCard("Blocked at the end", placesTable(
        ["in", "rank", "stream", "waits for", "since", "for", ""],
        cyclesFirst.map((row) => [
            row.where, String(row.rank), String(row.stream), row.waits_for,
            formatDuration(row.since_ns), formatDuration(row.duration_ns),
            row.in_cycle ? "in a cycle" : row.stuck ? "stuck" : "",
        ])));
}

/** @param {Figures[]} waits */
function waitsCard(waits) {
    const longest = waits.reduce((most, row) => Math.max(most, row.wait_ns + row.transfer_ns), 1);
    return wideCard("Waits", placesTable(
        ["at", "kind", "count", "waiting", "transfer", "bytes", ""],
        waits.map((row) => [
            row.where, row.kind, formatCount(row.count), formatDuration(row.wait_ns),
            row.transfer_ns ? formatDuration(row.transfer_ns) : "",
            row.bytes ? formatValue(row.bytes) : "",
            bar([[row.wait_ns / longest, "#f2a03d", "waiting"],
                 [row.transfer_ns / longest, "#b07fe0", "transfer"]]),
        ])));
}

/** @param {Figures} efficiency */
function efficiencyCard(efficiency) {
    const known = EFFICIENCIES.filter(([key]) => efficiency[key] !== null);
    return card("Efficiency", factTable(known.map(([key, label]) =>
        [label, formatShare(efficiency[key]), bar([[efficiency[key], "#3b7dd8", ""]])])));
}

/** @param {Figures[]} phases */
function phasesCard(phases) {
    return card("Phases", placesTable(
        ["classes", "taskpool", "from", "for", "tasks", "bound"],
        phases.map((row) => [
            row.classes.join(", "), String(row.taskpool), formatDuration(row.begin_ns),
            formatDuration(row.end_ns - row.begin_ns), formatCount(row.tasks),
            `${causeName(row.bound)}${row.matters ? "" : " (minor)"}`,
        ])));
}

/** @param {Figures[]} caveats */
function caveatsCard(caveats) {
    return card("Caveats", element("ul", "", ...caveats.map(({text}) => element("li", "", text))));
}

/** @param {Figures} figures */
function diagnosisCards(figures) {
    const cards = [];
    if (figures.findings.length) cards.push(findingsCard(figures));
    if (figures.blocked.length) cards.push(blockedCard(figures.blocked));
    if (figures.waits.length) cards.push(waitsCard(figures.waits));
    if (figures.efficiency.parallel !== null) cards.push(efficiencyCard(figures.efficiency));
    if (figures.phases.length > 1) cards.push(phasesCard(figures.phases));
    if (figures.caveats.length) cards.push(caveatsCard(figures.caveats));
    return cards;
}

/** @param {Figures[]} types @param {(name: string) => string} colorOf */
function typesCard(types, colorOf) {
    const longest = types.reduce((most, type) => Math.max(most, type.total_ns), 1);
    return wideCard("Time by type", reportTable(
        ["type", "role", "count", "mean", "median", "99th", "longest", "exclusive", "total", ""],
        types.map((type) => [
            named(colorOf(type.name), type.name), type.role, formatCount(type.count),
            ...["mean", "median", "p99", "max", "exclusive", "total"]
                .map((key) => formatDuration(type[`${key}_ns`] ?? 0)),
            bar([[type.total_ns / longest, colorOf(type.name), ""]]),
        ])));
}

/** @param {Figures} figures */
function workersCard(figures) {
    /** @type {Figures[]} */
    const workers = figures.streams.filter((/** @type {Figures} */ stream) => stream.is_worker);
    const byRank = workers.length > MOST_TABLE_ROWS && figures.ranks.length > 1;
    const rows = (byRank ? figures.ranks : workers).map((/** @type {Figures} */ row) => [
        `Rank ${row.rank}, ${row.name ?? row.hostname}`,
        formatDuration(row.task_ns + row.region_ns), formatDuration(row.idle_ns),
        splitBar(WORKER_TIMES, row),
    ]);
    return card("Where the workers' time went", reportTable(["", "busy", "idle", ""], rows),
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
        cards.push(...diagnosisCards(figures));
        if (figures.types.length) cards.push(typesCard(figures.types, colorOf));
        if (figures.workers.count) cards.push(workersCard(figures));
        if (figures.critical_path_ns) cards.push(pathsCard(figures, colorOf));
    }
    byId("report").replaceChildren(...cards, wideCard("Report", element("pre", "", text)));
}
