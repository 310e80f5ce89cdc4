// Turns the mouse, touch and the keyboard into changes of the view.
"use strict";

class Gestures {
    /** @param {Display} display */
    constructor(display) {
        this.display = display;
        this.view = display.view;
        /** @type {{x: number, y: number, from: number, scroll: number, moved: boolean,
         *   kind: "pan" | "range" | "overview"} | null} */
        this.drag = null;

        const overlay = byId("overlay");
        overlay.addEventListener("wheel", (event) => this.wheel(event), {passive: false});
        overlay.addEventListener("pointerdown", (event) => this.press(event));
        overlay.addEventListener("pointermove", (event) => this.move(event));
        overlay.addEventListener("pointerup", (event) => this.release(event));
        overlay.addEventListener("pointercancel", () => this.cancel());
        overlay.addEventListener("pointerleave", () => this.cancel());
        overlay.addEventListener("dblclick", (event) => this.doubleClick(event));
        document.addEventListener("keydown", (event) => this.key(event));
        byId("scroller").addEventListener("scroll", () => {
            if (Math.abs(byId("scroller").scrollTop - this.view.scroll) < 1) return;
            this.view.scrollTo(byId("scroller").scrollTop);
            display.schedule();
        });
    }

    /** @param {WheelEvent} event */
    wheel(event) {
        const {view} = this, unit = event.deltaMode ? 30 : 1;
        if (event.offsetX < view.left) {
            const before = view.scroll;
            view.scrollTo(before + event.deltaY * unit);
            if (view.scroll === before) return;
        } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
            view.pan((event.deltaX || event.deltaY) * unit / (view.right - view.left));
        } else {
            // A pinch on a touchpad arrives as small steps with the control key.
            const speed = unit * (event.ctrlKey ? 4 : 1);
            const steps = Math.max(-300, Math.min(300, event.deltaY * speed));
            if (steps > 0 && !event.ctrlKey && view.to - view.from >= view.duration) return;
            view.zoom(Math.exp(steps / 400), view.time(event.offsetX));
        }
        event.preventDefault();
        this.display.schedule();
    }

    /** @param {PointerEvent} event */
    press(event) {
        if (event.button) return;
        const {view} = this, {offsetX: x, offsetY: y} = event;
        const kind = y >= view.bands.overview.y && x >= view.left ? "overview" :
            event.shiftKey || y < view.bands.tracks.y ? "range" : "pan";
        this.drag = {x, y, from: view.from, scroll: view.scroll, moved: false, kind};
        byId("overlay").setPointerCapture(event.pointerId);
        this.move(event);
    }

    /** @param {PointerEvent} event */
    move(event) {
        const {view, drag, display} = this, {offsetX: x, offsetY: y} = event;
        const length = view.to - view.from, width = view.right - view.left;
        const inside = (/** @type {number} */ at) => Math.min(Math.max(at, view.left), view.right);
        display.pointer = {x, y};
        if (drag) drag.moved ||= Math.hypot(x - drag.x, y - drag.y) > 3;
        if (drag?.kind === "overview") {
            const middle = (x - view.left) / width * view.duration;
            view.setWindow(middle - length / 2, middle + length / 2);
        } else if (drag?.moved && drag.kind === "range") {
            display.range = [inside(drag.x), inside(x)];
        } else if (drag?.moved) {
            const from = drag.from - (x - drag.x) / width * length;
            view.setWindow(from, from + length);
            view.scrollTo(drag.scroll - (y - drag.y));
            display.pointer = null;
        }
        display.schedule(Boolean(drag) && !display.range);
    }

    /** @param {PointerEvent} event */
    release(event) {
        const {view, drag, display} = this;
        const track = event.offsetX < view.left && trackAt(view, event.offsetY);
        if (display.range && display.range[0] !== display.range[1]) {
            const times = display.range.map((x) => view.time(x));
            view.setWindow(Math.min(...times), Math.max(...times));
        } else if (drag && !drag.moved && track) {
            track.expanded = !track.expanded;
            display.resize();
        } else if (drag && !drag.moved) {
            view.selected = hitTest(view, display.usage, event.offsetX, event.offsetY)?.span ?? -1;
        }
        this.drag = display.range = null;
        display.schedule();
    }

    cancel() {
        this.drag = this.display.range = this.display.pointer = null;
        this.display.schedule(false);
    }

    /** @param {MouseEvent} event */
    doubleClick(event) {
        if (event.offsetX < this.view.left) return;
        if (this.display.hovered >= 0) this.view.reveal(this.display.hovered);
        else this.view.setWindow(0, this.view.duration);
        this.display.schedule();
    }

    /** @param {KeyboardEvent} event */
    key(event) {
        const {view} = this, {pointer} = this.display;
        const around = pointer && pointer.x >= view.left ? view.time(pointer.x) : undefined;
        /** @type {[string[], () => void][]} */
        const bindings = [
            [["w", "+", "="], () => view.zoom(2 / 3, around)],
            [["s", "-"], () => view.zoom(3 / 2, around)],
            [["a", "ArrowLeft"], () => view.pan(-0.15)],
            [["d", "ArrowRight"], () => view.pan(0.15)],
            [["0"], () => view.setWindow(0, view.duration)],
            [["/"], () => byId("search").focus()],
        ];
        const typing = event.target instanceof Element && event.target.matches("input, select");
        const binding = bindings.find(([keys]) => keys.includes(event.key));
        if (!binding || typing || event.ctrlKey || event.metaKey || event.altKey) return;
        binding[1]();
        event.preventDefault();
        this.display.schedule();
    }
}
