// What the charts over time share: bars, an axis, and a cursor that reads values and marks a stretch of time.
import { page } from "./data.js";
import { fill, html, keys, muted, svg } from "./dom.js";
import { chosenTime } from "./state.js";
import { showTime } from "./units.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @typedef {object} Strip
 * @property {Child[]} label
 * @property {Child[]} charts The first is the tallest.
 * @property {Child[]} figures
 * @property {(bin: number) => Child[]} describe
 */

const { origin_ns: plotOrigin, end_ns: plotEnd, bin_ns: binWidth } = page.time;
const plotLength = Math.max(plotEnd - plotOrigin, 1);
const binCount = Math.floor((plotEnd - plotOrigin) / binWidth) + 1;

/** A chart in which a bin is 1 wide, and the height is 100. */
export function timeChart() {
    const viewBox = `0 0 ${plotLength / binWidth} 100`;
    return svg("svg", { viewBox, preserveAspectRatio: "none", "aria-hidden": true });
}

/**
 * @param {(readonly number[] | null)[]} bars The foot and the top in each bin, from 0 to 100.
 * @param {string} colour
 */
export function barsPath(bars, colour) {
    let d = "";
    for (let bin = 0, length; bin < bars.length; bin += length) {
        const [foot, top] = bars[bin] ?? [0, 0];
        for (length = 1; bars[bin + length]?.[0] === foot && bars[bin + length]?.[1] === top;) length++;
        if (top > foot) d += `M${bin} ${100 - top}h${length}v${top - foot}h-${length}z`;
    }
    return d && svg("path", { d, style: `fill:${colour}` });
}

/** @param {number} ns */
function plotPercent(ns) {
    return `${(100 * (Math.min(ns, plotEnd) - plotOrigin)) / plotLength}%`;
}

/**
 * A time with as many digits as tell it from one that is `step` later.
 * @param {number} ns
 * @param {number} step
 */
export function showMoment(ns, step = binWidth) {
    const power = Math.min(3, Math.floor(Math.log10(Math.max(plotEnd, 1)) / 3));
    const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(step)));
    return `${(ns / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

function timeAxis() {
    const decade = 10 ** Math.floor(Math.log10(Math.max(plotLength / 6, 1)));
    const step = decade * ([1, 2, 5].find((factor) => plotLength / (factor * decade) <= 6) ?? 10);
    const ticks = [];
    for (let tick = Math.ceil(plotOrigin / step); ticks.length < 7 && (tick + 0.3) * step < plotEnd; tick++)
        ticks.push(
            html("span", { style: `left:${plotPercent(tick * step)}` }, showMoment(tick * step, step)),
        );
    return html("div", { class: "axis" }, ...ticks);
}

/** @param {number} bin */
function binStart(bin) {
    return plotOrigin + bin * binWidth;
}

/**
 * @param {string} label
 * @param {Strip[]} strips
 * @param {Child[]} headings Of the figures.
 */
export function timePlot(label, strips, headings) {
    const at = { strip: 0, bin: 0, anchor: 0 };
    const reading = html(
        "p",
        { class: "details", role: "status" },
        muted("Point at a moment to read its figures."),
    );
    const cursor = html("div", { class: "time-cursor", hidden: "" });
    const range = html("div", { class: "time-range" });

    /** @type {(strip: number, bin: number, extending?: boolean) => void} */
    const move = (strip, bin, extending) => {
        at.strip = Math.max(0, Math.min(strip, strips.length - 1));
        at.bin = Math.max(0, Math.min(bin, binCount - 1));
        if (extending)
            chosenTime.set([
                binStart(Math.min(at.anchor, at.bin)),
                binStart(Math.max(at.anchor, at.bin) + 1),
            ]);
        else at.anchor = at.bin;
        cursor.hidden = false;
        cursor.style.left = plotPercent(binStart(at.bin + 0.5));
        const moment = html("b", { title: `For ${showTime(binWidth)}` }, showMoment(binStart(at.bin)));
        fill(reading, moment, " ", ...strips[at.strip].describe(at.bin));
    };
    /** @param {PointerEvent} event */
    const follow = (event) => {
        const box = overlay.getBoundingClientRect();
        const bin = Math.floor((((event.clientX - box.left) / box.width) * plotLength) / binWidth);
        const strip = Math.floor(((event.clientY - box.top) / box.height) * strips.length);
        move(strip, bin, event.type === "pointermove" && event.buttons === 1);
    };
    const overlay = html(
        "div",
        { class: "overlay", role: "application", "aria-label": label, tabindex: 0 },
        range,
        cursor,
    );
    overlay.style.gridRow = `1 / span ${strips.length}`;
    overlay.addEventListener("pointermove", follow);
    overlay.addEventListener("pointerdown", (event) => {
        overlay.setPointerCapture(event.pointerId);
        chosenTime.set(null);
        follow(event);
    });
    overlay.addEventListener("pointerleave", () => (cursor.hidden = true));
    /** @type {(strips: number, bins: number) => (event: KeyboardEvent) => void} */
    const step = (down, right) => (event) => {
        move(at.strip + down, at.bin + right, event.shiftKey);
        grid.getElementsByClassName("strip")[at.strip].scrollIntoView({ block: "nearest" });
    };
    overlay.addEventListener(
        "keydown",
        keys({
            ArrowLeft: step(0, -1),
            ArrowRight: step(0, 1),
            PageUp: step(0, -20),
            PageDown: step(0, 20),
            Home: step(0, -binCount),
            End: step(0, binCount),
            ArrowUp: step(-1, 0),
            ArrowDown: step(1, 0),
            Escape: () => chosenTime.set(null),
        }),
    );
    chosenTime.watch((time) => {
        range.hidden = !time;
        if (time) range.style.inset = `0 calc(100% - ${plotPercent(time[1])}) 0 ${plotPercent(time[0])}`;
    });

    /** @type {(row: number, kind: string, children: Child[]) => HTMLElement} */
    const cell = (row, kind, children) => html("div", { class: kind, style: `grid-row:${row}` }, ...children);
    const cells = strips.flatMap((strip, place) => [
        cell(place + 1, "strip-label", strip.label),
        cell(place + 1, "strip", strip.charts),
        cell(place + 1, "figures", strip.figures),
    ]);
    const grid = html(
        "div",
        { class: "plot", style: `--strip:${strips.length > 8 ? 26 : 44}px` },
        html("header", {}, timeAxis(), cell(1, "figures muted", headings)),
        html("div", {}, ...cells, overlay),
    );
    return html("div", {}, grid, reading);
}

/** @param {...string} texts */
export function figures(...texts) {
    return texts.map((text) => html("span", {}, text));
}
