// Keeps the canvases, the tooltip and the address in step with the view.
"use strict";

/**
 * Sizes a canvas for the view, which clears it.
 * @param {HTMLElement} canvas @param {View} view
 */
function penFor(canvas, view, height = view.height) {
    const sized = /** @type {HTMLCanvasElement} */ (canvas);
    sized.width = Math.round(view.width * view.ratio);
    sized.height = Math.round(height * view.ratio);
    sized.style.height = `${height}px`;
    const pen = /** @type {Pen} */ (sized.getContext("2d"));
    pen.scale(view.ratio, view.ratio);
    return pen;
}

class Display {
    /** @param {View} view */
    constructor(view) {
        this.view = view;
        this.overview = this.usage = new Usage(view.trace, 0, view.duration, 500);
        /** @type {{x: number, y: number} | null} */ this.pointer = null;
        /** @type {[number, number] | null} A range being dragged out, in pixels. */
        this.range = null;
        this.hovered = -1;
        this.stale = false;
        this.pending = false;
        this.addressTimer = 0;
    }

    /** Lays the view out again, and draws it. */
    resize() {
        const stage = byId("stage"), top = stage.getBoundingClientRect().top + window.scrollY;
        const room = window.innerHeight - top - 20;
        this.view.arrange(stage.clientWidth, room - byId("legend").offsetHeight);
        const {y, height} = this.view.bands.tracks;
        Object.assign(byId("scroller").style, {top: `${y}px`, height: `${height}px`});
        byId("extent").style.height = `${this.view.contentHeight}px`;
        this.stale = true;
        this.refresh();
    }

    /** Draws at the next frame. With `stale` false, only what follows the pointer. */
    schedule(stale = true) {
        this.stale ||= stale;
        if (!this.pending) requestAnimationFrame(() => this.refresh());
        this.pending = true;
    }

    refresh() {
        if (this.stale) {
            this.draw(penFor(byId("canvas"), this.view));
            byId("scroller").scrollTop = this.view.scroll;
            this.updateAddress();
        }
        this.stale = this.pending = false;
        this.updateTooltip();
        this.drawOverlay(penFor(byId("overlay"), this.view));
    }

    /** @param {Pen} pen */
    draw(pen) {
        const {view} = this;
        pen.fillStyle = view.palette.paper;
        pen.fillRect(0, 0, view.width, view.height);
        const columns = Math.ceil((view.right - view.left) / 2);
        this.usage = new Usage(view.trace, view.from, view.to, columns);
        drawAxis(pen, view);
        if (view.bands.usage.height) drawUsage(pen, view, this.usage);
        if (view.bands.path.height) drawPathStrip(pen, view);
        drawTracks(pen, view);
        view.charts.forEach((_, chart) => drawCounter(pen, view, chart));
        drawOverview(pen, view, this.overview);
    }

    /** @param {Pen} pen */
    drawOverlay(pen) {
        const {view, pointer, range} = this;
        const height = view.bands.overview.y - SIZES.axis - SIZES.gap;
        clipped(pen, view.bands.tracks, view.left, view.right, () => {
            for (const span of [view.selected, this.hovered].filter((s) => s >= 0)) {
                drawLinks(pen, view, linksOf(view.trace, span), 0.85);
                pen.strokeStyle = view.palette.ink;
                pen.lineWidth = 2.5;
                outline(pen, view, span);
            }
        });
        pen.fillStyle = view.palette.accent;
        pen.globalAlpha = range ? 0.15 : 0.5;
        if (range) pen.fillRect(range[0], SIZES.axis, range[1] - range[0], height);
        else if (pointer && pointer.x >= view.left && pointer.x <= view.right)
            pen.fillRect(Math.round(pointer.x), SIZES.axis, 1, height);
    }

    updateTooltip() {
        const {view, pointer, range} = this, tooltip = byId("tooltip");
        const hit = range ?
            describe(formatDuration(Math.abs(view.time(range[1]) - view.time(range[0]))), "", []) :
            pointer && hitTest(view, this.usage, pointer.x, pointer.y);
        this.hovered = hit ? hit.span : -1;
        tooltip.hidden = !hit;
        if (!hit || !pointer) return;
        tooltip.replaceChildren(...hit.content);
        const stage = byId("stage").getBoundingClientRect();
        const x = stage.left + pointer.x, y = stage.top + pointer.y;
        const fits = x + tooltip.offsetWidth + 32 < window.innerWidth;
        const top = Math.min(y + 16, window.innerHeight - tooltip.offsetHeight - 8);
        tooltip.style.left = `${Math.max(0, fits ? x + 16 : x - 16 - tooltip.offsetWidth)}px`;
        tooltip.style.top = `${Math.max(0, top)}px`;
    }

    /** Puts the window in the address, so that it can be shared. Browsers limit how often. */
    updateAddress() {
        const {from, to, duration, trace: {meta: {origin}}} = this.view;
        const hash = to - from < duration ?
            `#from=${Math.floor(origin + from)}ns&to=${Math.ceil(origin + to)}ns` : "";
        clearTimeout(this.addressTimer);
        this.addressTimer = setTimeout(() => {
            // Documents without an address of their own, as in a notebook's frame, have no history.
            if (location.protocol !== "about:" && hash !== location.hash)
                history.replaceState(null, "", location.href.split("#")[0] + hash);
        }, 150);
    }

    readAddress() {
        const match = /^#from=(-?\d+)ns&to=(-?\d+)ns$/.exec(location.hash);
        const {origin} = this.view.trace.meta;
        if (match) this.view.setWindow(Number(match[1]) - origin, Number(match[2]) - origin);
    }

    /** Downloads the view with its legend, at twice the screen's resolution or more. */
    savePicture() {
        const {view} = this, {ratio} = view, canvas = document.createElement("canvas");
        const legend = byId("legend"), corner = legend.getBoundingClientRect();
        view.ratio = Math.max(ratio, 2);
        const pen = penFor(canvas, view, view.height + corner.height);
        pen.fillStyle = view.palette.paper;
        pen.fillRect(0, 0, view.width, view.height + corner.height);
        this.draw(pen);
        view.ratio = ratio;
        for (const chip of legend.querySelectorAll("button")) {
            const box = chip.getBoundingClientRect();
            const x = box.left - corner.left + 8;
            const y = view.height + box.top - corner.top + box.height / 2;
            pen.fillStyle = view.palette.css[Number(chip.value)];
            pen.fillRect(x, y - 5, 10, 10);
            setText(pen, view.palette.ink, 12);
            pen.fillText(ellipsize(pen, chip.textContent ?? "", box.width - 20), x + 16, y);
        }
        const link = document.createElement("a");
        link.href = canvas.toDataURL("image/png");
        link.download = "timeline.png";
        link.click();
    }
}
