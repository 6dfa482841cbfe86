// What each thread did over time.
import { page, taskOf } from "./data.js";
import { command, fill, hint, html, muted, section, swatch } from "./dom.js";
import { commandFor } from "./notes.js";
import { barsPath, figures, showMoment, timeChart, timePlot } from "./plot.js";
import { tasksWithin } from "./stacks.js";
import { OTHER_COLOUR, chosenTask, chosenTime, colouredTasks, taskColour, taskLabel } from "./state.js";
import { showCounted, showTime } from "./units.js";

/** @typedef {import("./data.js").Lane} Lane */
/** @typedef {import("./data.js").Task} Task */

/** A device's queue or another track has a made-up thread id, from here on. */
const FIRST_TRACK_ID = 2 ** 30;
const [BIN_CPU, BIN_WAITING, BIN_BUSY, BIN_SHARES] = [0, 1, 2, 3];

/** The least activity must still be seen. */
function barHeight(percent = 0) {
    return percent && Math.max(percent, 8);
}

/** @param {number[]} bin */
function sharesOf(bin) {
    const shares = [];
    for (let i = BIN_SHARES; i < bin.length; i += 2)
        shares.push({ task: taskOf(bin[i]), percent: bin[i + 1] });
    return shares;
}

/** @typedef {{colour: string, tasks: Set<Task | undefined>}} Layer */

/**
 * @param {Task | null} chosen
 * @returns {Layer[]}
 */
function layersFor(chosen) {
    if (!chosen) return colouredTasks.map((task) => ({ colour: taskColour(task), tasks: new Set([task]) }));
    const colour = colouredTasks.includes(chosen) ? taskColour(chosen) : "var(--accent)";
    return [{ colour, tasks: tasksWithin(chosen) }];
}

/**
 * The layers stand on each other in front of all tasks, and waits hang over them.
 * @param {Lane} lane
 * @param {Layer[]} layers
 * @param {string} background
 */
function lanePaths({ bins }, layers, background) {
    const shares = bins.map(sharesOf);
    const feet = bins.map(() => 0);
    const stacked = layers.map(({ colour, tasks }) => {
        const bars = shares.map((inBin, bin) => {
            const percent = inBin.reduce(
                (sum, share) => sum + (tasks.has(share.task) ? share.percent : 0),
                0,
            );
            return [feet[bin], (feet[bin] += layers.length > 1 ? percent : barHeight(percent))];
        });
        return barsPath(bars, colour);
    });
    const busy = bins.map((bin) => [0, barHeight(bin[BIN_BUSY])]);
    const waiting = bins.map((bin) => [100 - barHeight((bin[BIN_WAITING] ?? 0) / 3), 100]);
    return [barsPath(busy, background), ...stacked, barsPath(waiting, "var(--wait)")];
}

/** @param {Lane} lane */
function laneName(lane) {
    return lane.threads ? showCounted(lane.threads, "other thread") : lane.name || lane.command || "thread";
}

/**
 * @param {Lane} lane
 * @param {number[]} bin
 */
function describeBin(lane, bin) {
    const parts = [
        bin[BIN_CPU] && `CPU ${bin[BIN_CPU]}%`,
        bin[BIN_WAITING] && `waiting ${bin[BIN_WAITING]}%`,
        bin[BIN_BUSY] && `in tasks ${bin[BIN_BUSY]}%`,
    ];
    const shares = sharesOf(bin).sort((a, b) => b.percent - a.percent);
    return [
        muted(`${laneName(lane)}: ${parts.filter(Boolean).join(", ") || "nothing recorded"}`),
        ...shares.map(
            ({ task, percent }) =>
                task && html("span", {}, " ", swatch(taskColour(task)), `${task.name} ${percent}%`),
        ),
    ];
}

/**
 * @param {Lane} lane
 * @param {SVGElement} chart For its tasks and waits.
 * @returns {import("./plot.js").Strip}
 */
function laneStrip(lane, chart) {
    const cpuChart = timeChart();
    const { task_ns: anyTasks, wait_ns: anyWaits, cpu_ns: anyCpu } = page.totals;

    fill(
        cpuChart,
        barsPath(
            lane.bins.map((bin) => [0, barHeight(bin[BIN_CPU])]),
            "var(--cpu)",
        ),
    );
    const owner =
        lane.rank !== undefined ? `rank ${lane.rank}` : page.totals.processes > 1 ? String(lane.pid) : "";
    const title = lane.threads
        ? `100% stands for ${lane.height?.toFixed(1)} threads`
        : `${laneName(lane)}: thread ${lane.tid} of ${lane.command}, process ${lane.pid}`;
    const name = html("span", { class: "name" }, laneName(lane), lane.partial && "*");
    return {
        label: [
            html(
                "span",
                { class: "label", title },
                name,
                !lane.threads &&
                    muted([owner, Number(lane.tid) < FIRST_TRACK_ID && lane.tid].filter(Boolean).join(" · ")),
            ),
        ],
        charts: [(anyTasks || anyWaits) && chart, anyCpu && cpuChart],
        figures: figures(...[lane.cpu_ns, lane.task_ns, lane.wait_ns].map((ns) => (ns ? showTime(ns) : "–"))),
        describe: (bin) => describeBin(lane, lane.bins[bin] ?? []),
    };
}

/**
 * @param {Task | null} chosen
 * @param {Layer} layer The chosen task's.
 * @param {string} background
 */
function threadLegend(chosen, layer, background) {
    /** @type {(colour: string, text: string) => HTMLElement} */
    const key = (colour, text) => html("span", { class: "label" }, swatch(colour), html("span", {}, text));
    const inside = chosen && layer.tasks.size > 1 ? ", with its own subtasks" : "";
    return [
        ...(chosen ? [key(layer.colour, chosen.name + inside)] : colouredTasks.map(taskLabel)),
        page.totals.task_ns && key(background, "other tasks"),
        page.totals.cpu_ns && key("var(--cpu)", "on a CPU"),
        page.totals.wait_ns && key("var(--wait)", "waiting"),
    ];
}

export function threadsSection() {
    const { lanes } = page;
    if (!lanes.length) return null;
    const legend = html("div", { class: "legend" });
    const closer = html("div");
    const charts = lanes.map(timeChart);
    const strips = lanes.map((lane, place) => laneStrip(lane, charts[place]));
    chosenTask.watch((task) => {
        const layers = layersFor(task);
        const background = task ? "var(--faded)" : OTHER_COLOUR;
        lanes.forEach((lane, place) => fill(charts[place], ...lanePaths(lane, layers, background)));
        fill(legend, ...threadLegend(task, layers[0], background));
    });
    chosenTime.watch((time) =>
        fill(
            closer,
            time && hint(`For a page of just ${showMoment(time[0])} to ${showMoment(time[1])}:`),
            time && command(commandFor("view")),
        ),
    );
    return section(
        "threads",
        "Threads",
        [hint("Drag across them to mark a stretch of time.")],
        legend,
        timePlot("Threads over time", strips, figures("CPU", "In tasks", "Waiting")),
        lanes.some((lane) => lane.partial) &&
            hint("* Some of this thread's time is drawn among the other threads."),
        closer,
    );
}
