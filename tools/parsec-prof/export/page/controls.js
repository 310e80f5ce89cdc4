// The toolbar and the legend.
"use strict";

const MOST_LEGEND_TYPES = 24;

class Controls {
    /** @param {Display} display @param {() => void} recolored Called when the palette changes. */
    constructor(display, recolored) {
        this.display = display;
        this.view = display.view;
        this.recolored = recolored;
        this.ownColors = false;
        this.bindSearch();
        this.bindPath();
        this.bindButtons();
        this.recolor();
    }

    bindSearch() {
        const {view} = this, input = /** @type {HTMLInputElement} */ (byId("search"));
        input.addEventListener("input", () => {
            view.search.query = input.value;
            this.searchChanged();
        });
        input.addEventListener("keydown", (event) => {
            const {hits} = view.search, at = hits.indexOf(view.selected);
            if (event.key !== "Enter" || !hits.length) return;
            const next = event.shiftKey ? Math.max(at, 0) + hits.length - 1 : at + 1;
            view.reveal(hits[next % hits.length]);
            this.display.schedule();
        });
    }

    searchChanged() {
        this.view.search.update();
        byId("found").textContent = this.view.search.describe();
        this.display.schedule();
    }

    bindPath() {
        const {view} = this, select = /** @type {HTMLSelectElement} */ (byId("path"));
        view.setPath(Number(select.value));
        select.hidden = !view.trace.flags.some((flags) => flags & (Flag.critical | Flag.taken));
        select.addEventListener("change", () => {
            view.setPath(Number(select.value));
            this.display.resize();
        });
    }

    bindButtons() {
        const {view, display} = this, root = document.documentElement;
        /** @type {Record<string, (pressed: boolean) => void>} */
        const actions = {
            "zoom-in": () => view.zoom(1 / 2),
            "zoom-out": () => view.zoom(2),
            "zoom-all": () => view.setWindow(0, view.duration),
            "links": (pressed) => view.showLinks = pressed,
            "expand": (pressed) => view.trace.tracks.forEach((track) => track.expanded = pressed),
            "colors": (pressed) => {
                this.ownColors = pressed;
                this.recolor();
            },
            "dark": (pressed) => {
                root.classList.toggle("dark", pressed);
                this.recolor();
            },
            "save": () => display.savePicture(),
        };
        for (const [id, action] of Object.entries(actions)) {
            byId(id).addEventListener("click", () => {
                action(byId(id).hasAttribute("aria-pressed") && togglePressed(byId(id)));
                display.resize();
            });
        }
        byId("links").hidden = !view.trace.links.length;
        if (matchMedia("(prefers-color-scheme: dark)").matches) byId("dark").click();
    }

    recolor() {
        const {view} = this, {types} = view.trace.meta, order = typesByWeight(types);
        view.palette = new Palette(types, this.ownColors);
        const legend = byId("legend");
        legend.replaceChildren(...order.slice(0, MOST_LEGEND_TYPES).map((type) => this.chip(type)));
        if (order.length > MOST_LEGEND_TYPES)
            legend.append(element("span", "", `and ${order.length - MOST_LEGEND_TYPES} more`));
        this.recolored();
    }

    /** @param {number} type */
    chip(type) {
        const {picked} = this.view.search, {name, count, total} = this.view.trace.meta.types[type];
        const chip = element("button", "", swatch(this.view.palette.css[type]), name);
        chip.title = `${counted(count, "span")}, ${formatDuration(total)}`;
        chip.setAttribute("value", String(type));
        chip.setAttribute("aria-pressed", String(picked.has(type)));
        chip.addEventListener("click", () => {
            if (togglePressed(chip)) picked.add(type);
            else picked.delete(type);
            this.searchChanged();
        });
        return chip;
    }
}

/**
 * Returns the new state.
 * @param {HTMLElement} button
 */
function togglePressed(button) {
    const pressed = button.getAttribute("aria-pressed") !== "true";
    button.setAttribute("aria-pressed", String(pressed));
    return pressed;
}
