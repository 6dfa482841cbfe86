// Draws a tree of frames with the root on top, and zooms into it by mouse or keyboard.
import { fill, html, keys, muted } from "./dom.js";
import { taskColour, taskTitle } from "./state.js";
import { showAmount, showShare } from "./units.js";

/** @typedef {import("./stacks.js").FlameNode} FlameNode */
/** @typedef {import("./stacks.js").Frame} Frame */

/**
 * @typedef {object} Cell
 * @property {FlameNode} node
 * @property {number} row
 * @property {number} left As a part of the graph's width.
 * @property {number} width
 * @property {Cell} [above]
 * @property {FlameNode[]} [run] The frames that it stands for, if it closes up a run of them.
 */

const FLAME_ROW_PX = 20;
const NARROWEST = 0.002;
const MOST_CELLS = 2500;
const SHORTEST_RUN = 4;
const HUES = [28, 42, 14, 200, 150, 265, 80, 330, 180];

/** @param {Frame} frame */
function frameStyle({ task, code }) {
    if (task) return `--colour:${taskColour(task)}`;
    let hash = 0;
    for (const character of code?.module ?? "") hash = (hash * 31 + character.charCodeAt(0)) >>> 0;
    return `--hue:${HUES[hash % HUES.length]}`;
}

/**
 * The calls from `first` on that only pass their weight along, but for the last two, which say the most.
 * A frame in brackets, such as a data object, is never among them.
 * @param {FlameNode} first
 */
function runFrom(first) {
    const run = [];
    for (let node = first; node.frame.code && !node.frame.name.startsWith("["); node = node.children[0]) {
        run.push(node);
        if (node.children[0]?.total !== node.total) break;
    }
    return run.slice(0, -2);
}

export class Flame {
    /** @param {() => void} leave Called for Escape when there is no zoom to undo. */
    constructor(leave) {
        /** @type {Cell[]} */
        this.cells = [];
        /** @type {Set<FlameNode>} */
        this.opened = new Set();
        /** @type {FlameNode | undefined} */
        this.zoomed = undefined;
        /** @type {(frame: Frame) => boolean} */
        this.sought = () => false;
        this.whole = 0;
        this.unit = "";
        this.cursor = 0;
        this.details = html("p", { class: "details" });
        /** @type {HTMLElement} */
        this.canvas = html("div", {
            class: "frames",
            role: "tree",
            "aria-label": "Flame graph",
            tabindex: 0,
            click: (event) => this.press(this.placeOf(event)),
            // Not mouseover, which a mouse at rest sends too when the keyboard has the frames redrawn.
            mousemove: (event) => this.describe(this.placeOf(event)),
            mouseleave: () => this.describe(this.cursor),
            keydown: keys({
                ArrowUp: () => this.step((from, cell) => cell === from.above),
                ArrowDown: () => this.step((from, cell) => cell.above === from),
                ArrowLeft: () =>
                    this.step((from, cell) => cell.row === from.row && cell.left < from.left, true),
                ArrowRight: () => this.step((from, cell) => cell.row === from.row && cell.left > from.left),
                Home: () => this.point(0),
                Enter: () => this.press(this.cursor),
                " ": () => this.press(this.cursor),
                Escape: () => (this.zoomed?.parent ? this.press(0) : leave()),
            }),
        });
        this.box = html("div", { class: "flame" }, this.canvas);
    }

    /**
     * @param {FlameNode} root
     * @param {string} unit
     */
    show(root, unit) {
        this.whole = root.total;
        this.unit = unit;
        this.opened.clear();
        this.zoomed = root;
        this.draw(root);
    }

    /** @param {(frame: Frame) => boolean} sought */
    highlight(sought) {
        this.sought = sought;
        this.cells.forEach(({ node, run = [node] }, place) => {
            this.canvas.children[place].classList.toggle(
                "sought",
                run.some((each) => sought(each.frame)),
            );
        });
    }

    /**
     * The zoomed frame's callers, itself, and what is under it down to a width.
     * @param {FlameNode} zoomed
     * @param {number} narrowest
     */
    layOut(zoomed, narrowest) {
        /** @type {Cell[]} */
        const cells = [];
        /** @type {(node: FlameNode, left: number, above?: Cell) => void} */
        const add = (node, left, above) => {
            const inside = node.depth >= zoomed.depth;
            const width = inside ? node.total / zoomed.total : 1;
            if (width < narrowest || cells.length > MOST_CELLS) return;
            const continues = node.parent?.frame.code && node.parent.total === node.total;
            const run = continues && !this.opened.has(node) ? runFrom(node) : [];
            const closed = run.length >= SHORTEST_RUN && !run.includes(zoomed);
            const cell = {
                node,
                left,
                width,
                above,
                row: above ? above.row + 1 : 0,
                run: closed ? run : undefined,
            };
            cells.push(cell);
            const last = closed ? run[run.length - 1] : node;
            let toward = zoomed;
            while (toward.parent && toward.depth > last.depth + 1) toward = toward.parent;
            for (const child of last.depth < zoomed.depth ? [toward] : last.children) {
                add(child, left, cell);
                left += child.total / zoomed.total;
            }
        };
        let root = zoomed;
        while (root.parent) root = root.parent;
        add(root, 0);
        return cells;
    }

    /** @param {FlameNode} pointed */
    draw(pointed) {
        const zoomed = this.zoomed ?? pointed;
        let narrowest = NARROWEST;
        while ((this.cells = this.layOut(zoomed, narrowest)).length > MOST_CELLS) narrowest *= 2;
        fill(this.canvas, ...this.cells.map((cell, place) => this.cellElement(cell, place, zoomed)));
        const rows = 1 + Math.max(...this.cells.map((cell) => cell.row));
        this.canvas.style.height = `${rows * FLAME_ROW_PX}px`;
        this.highlight(this.sought);
        this.point(this.cells.findIndex((cell) => cell.node === pointed));
    }

    /**
     * @param {Cell} cell
     * @param {number} place
     * @param {FlameNode} zoomed
     */
    cellElement({ node, row, left, width, run }, place, zoomed) {
        const name = run ? `⋯ ${run.length} more calls` : node.frame.name;
        const kind = run ? "run" : node.frame.task ? "task" : node.frame.code ? "call" : "many";
        const box = `top:${row * FLAME_ROW_PX}px;left:${100 * left}%;width:${100 * width}%`;
        const attributes = {
            id: `frame-${place}`,
            role: "treeitem",
            "aria-level": row + 1,
            "aria-label": `${name}, ${showAmount(node.total, this.unit)}`,
            class: node.depth < zoomed.depth ? `${kind} outside` : kind,
            style: `${box};${frameStyle(node.frame)}`,
        };
        return html("div", attributes, width > 0.015 && name);
    }

    /** @param {MouseEvent} event */
    placeOf(event) {
        return [...this.canvas.children].indexOf(/** @type {Element} */ (event.target));
    }

    /** @param {number} place */
    press(place) {
        const cell = this.cells[place];
        if (!cell) return;
        if (cell.run) cell.run.forEach((node) => this.opened.add(node));
        else this.zoomed = cell.node;
        this.draw(cell.node);
    }

    /**
     * Moves the cursor to the first or last of the cells that qualify.
     * @param {(from: Cell, cell: Cell) => boolean} qualifies
     */
    step(qualifies, last = false) {
        const found = this.cells.filter((cell) => qualifies(this.cells[this.cursor], cell)).at(last ? -1 : 0);
        if (found) this.point(this.cells.indexOf(found));
    }

    /** @param {number} place */
    point(place) {
        this.canvas.children[this.cursor]?.classList.remove("cursor");
        this.cursor = place;
        this.canvas.children[place].classList.add("cursor");
        this.canvas.setAttribute("aria-activedescendant", `frame-${place}`);
        this.describe(place);
        if (!this.box.isConnected) return;
        const top = this.cells[place].row * FLAME_ROW_PX;
        const lowest = top + 2 * FLAME_ROW_PX - this.box.clientHeight;
        this.box.scrollTop = Math.min(top, Math.max(this.box.scrollTop, lowest));
    }

    /** @param {number} place */
    describe(place) {
        if (place < 0) return;
        const { node, run } = this.cells[place];
        const { task, code, name } = node.frame;
        const own = node.inverted || run || !node.self ? "" : `, self ${showAmount(node.self, this.unit)}`;
        const module = code?.module && !run ? `, ${code.module}` : "";
        const title = task ? taskTitle(task) : (code?.name ?? name);
        fill(
            this.details,
            html("b", {}, showAmount(node.total, this.unit)),
            muted(` ${showShare(node.total, this.whole)}${own}${module} `),
            run ? run.map((each) => each.frame.name).join(" › ") : title,
        );
    }
}
