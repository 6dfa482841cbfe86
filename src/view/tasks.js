// The table of tasks, each with a histogram of its durations.
import { report } from "./data.js";
import { checkBox, fill, hint, html, searchBox, section, svg } from "./dom.js";
import { chosenTask, taskColour, taskLabel } from "./state.js";
import { Table } from "./table.js";
import { showCounted, showNumber, showTime } from "./units.js";

/** @typedef {import("./data.js").Task} Task */

/** @param {Task} task */
function histogram(task) {
    const counts = task.durations ?? [];
    const most = Math.max(...counts);
    const ratio = ((1 + task.max_ns) / (1 + task.min_ns)) ** (1 / counts.length);
    /** @param {number} step */
    const edge = (step) => showTime((1 + task.min_ns) * ratio ** step - 1);
    const bars = counts.map((count, step) => {
        const height = Math.max(1.5, (20 * count) / most); // one slow span must show beside millions
        const title = `${showNumber(count)} from ${edge(step)} to ${edge(step + 1)}`;
        const x = counts.length > 1 ? (100 * step) / counts.length : 48;
        return count && svg("rect", { x, y: 20 - height, width: 3.4, height }, svg("title", {}, title));
    });
    const attributes = {
        class: "histogram",
        viewBox: "0 0 100 20",
        role: "img",
        "aria-label": "Durations",
        style: `fill:${taskColour(task)}`,
    };
    return counts.length && task.max_ns && svg("svg", attributes, ...bars);
}

/** @type {(ns: number, task: Task) => string} */
const showFinished = (ns, task) => (task.count > task.unfinished ? showTime(ns) : "–");

/** @type {import("./table.js").Column[]} */
const TASK_COLUMNS = [
    { title: "Name", key: "name", show: (_, task) => taskLabel(task), style: "text wide" },
    { title: "Total", key: "total_ns", show: showTime, help: "With the tasks inside it, over all threads" },
    { title: "Self", key: "self_ns", show: showTime, help: "Without the tasks directly inside it" },
    { title: "Count", key: "count", show: showNumber },
    { title: "Median", key: "p50_ns", show: showFinished, style: "minor" },
    { title: "p99", key: "p99_ns", show: showFinished, style: "minor" },
    { title: "Min", key: "min_ns", show: showFinished, style: "minor" },
    {
        title: "Durations",
        show: (_, task) => histogram(task),
        style: "chart minor",
        help: "From Min to Max, on a log scale",
    },
    { title: "Max", key: "max_ns", show: showFinished, style: "minor" },
];

/**
 * What a narrow window's table has no room for.
 * @param {Task} task
 */
function durationsLine(task) {
    const median = `median ${showFinished(task.p50_ns, task)}, p99 ${showFinished(task.p99_ns, task)}`;
    return [
        showFinished(task.min_ns, task),
        histogram(task),
        showFinished(task.max_ns, task),
        html("span", {}, median),
    ];
}

/**
 * Waits and OpenMP's regions have tables of their own, and would hide the work at the top of this one.
 * @param {Task} task
 */
function isWork(task) {
    return task.kind !== "wait" && !(task.kind === "frame" && task.domain.includes("$omp$"));
}

export function tasksSection() {
    if (!report.tasks.length) return null;
    let everything = !report.tasks.some((task) => isWork(task) && task.total_ns);
    const table = new Table("Tasks", TASK_COLUMNS, report.tasks, {
        sortedBy: "total_ns",
        isListed: (task) => everything || isWork(task),
        choose: (task) => chosenTask.set(task === chosenTask.value ? null : task),
    });
    const search = searchBox("Search tasks", (query) => table.search(query));
    search.addEventListener("keydown", (event) => {
        if (event.key !== "ArrowDown" && event.key !== "Enter") return;
        event.preventDefault();
        table.focus(0);
    });
    const others =
        !everything &&
        !report.tasks.every(isWork) &&
        checkBox(report.openmp.length ? "Waits and OpenMP regions" : "Waits", false, (checked) => {
            everything = checked;
            table.draw();
        });
    const narrow = html("p", { class: "narrow-only" });
    const unfinished = hint();
    chosenTask.watch((task) => {
        table.mark((row) => row === task);
        fill(narrow, ...(task ? durationsLine(task) : []));
        fill(
            unfinished,
            task?.unfinished && `${showCounted(task.unfinished, "span")} of this name did not finish.`,
        );
    });
    const advice = hint("Choose one to see the code inside it, and when it ran.");
    return section("tasks", "Tasks", [advice, others, search], table.element, narrow, unfinished);
}
