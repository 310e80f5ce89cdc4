// Starts the page.
"use strict";

/** @param {Meta} meta */
function showHeading(meta) {
    document.title = `${meta.title} · parsec_prof`;
    byId("title").textContent = meta.title;
    byId("facts").textContent = [counted(meta.ranks, "rank"), counted(meta.streams, "stream"),
                                 counted(meta.spans, "span")].join(" · ");
    byId("axis").textContent = meta.ranks > 1 ? meta.axisText : "";
    byId("version").textContent = meta.version;
    byId("notes").replaceChildren(...meta.notes.map((note) => element("p", "", note)));
}

/**
 * Opens on the tasks where start-up and shut-down take most of the trace. Not after a kill: the
 * elapsed time leaves out the tasks that never ended, and those are what one came to see.
 * @param {View} view @param {RunReport} report
 */
function focusOnTasks(view, {figures}) {
    if (!figures?.elapsed_ns || figures.elapsed_ns > view.duration / 2) return;
    if (figures.lost.open_spans) return;
    const begin = figures.begin_ns - view.trace.meta.origin;
    view.setWindow(begin - 0.02 * figures.elapsed_ns, begin + 1.02 * figures.elapsed_ns);
}

async function start() {
    const trace = await loadTrace();
    const report = JSON.parse(byId("report-data").textContent ?? "");
    const display = new Display(new View(trace, report.ownPieces));
    showHeading(trace.meta);
    new Gestures(display);
    new Controls(display, () => showReport(report, display.view));
    focusOnTasks(display.view, report);
    display.readAddress();
    display.resize();
    window.addEventListener("resize", () => display.resize());
    window.addEventListener("hashchange", () => {
        display.readAddress();
        display.schedule();
    });
    byId("status").hidden = true;
    return display;
}

const started = start().catch((error) => {
    byId("status").textContent = `The timeline cannot be shown (${error}). ` +
        "It needs a current browser, and the whole file.";
    throw error;
});
