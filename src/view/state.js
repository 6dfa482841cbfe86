// What the reader has chosen, which several sections follow, and how a task looks in all of them.
import { nestingTasks } from "./data.js";
import { html, muted, swatch } from "./dom.js";

/** @typedef {import("./data.js").Task} Task */

/** @template T */
class Setting {
    /** @param {T} value */
    constructor(value) {
        this.value = value;
        /** @type {((value: T) => void)[]} */
        this.listeners = [];
    }

    /** @param {T} value */
    set(value) {
        this.value = value;
        for (const listener of this.listeners) listener(value);
    }

    /**
     * Calls the listener now, and at each change.
     * @param {(value: T) => void} listener
     */
    watch(listener) {
        this.listeners.push(listener);
        listener(this.value);
    }
}

export const chosenTask = new Setting(/** @type {Task | null} */ (null));
/** The name of a function that is to stand out in the flame graph. */
export const soughtFunction = new Setting("");
/** From and to, in nanoseconds. */
export const chosenTime = new Setting(/** @type {[number, number] | null} */ (null));

const COLOURS = 8;
export const OTHER_COLOUR = "var(--other)";
export const tasksBySelf = [...nestingTasks].sort((a, b) => b.self_ns - a.self_ns);
export const colouredTasks = tasksBySelf.slice(0, COLOURS);

/** @param {Task | undefined} task */
export function taskColour(task) {
    const place = task ? colouredTasks.indexOf(task) : -1;
    return place < 0 ? OTHER_COLOUR : `var(--task-${place})`;
}

/** @param {Task} task */
export function taskTitle(task) {
    const domain = task.domain && task.domain !== task.name ? `[${task.domain}] ` : "";
    return `${domain}${task.name}${task.file ? ` at ${task.file}:${task.line}` : ""}`;
}

/** @param {Task} task */
export function taskLabel(task) {
    const place = task.file ? `${task.file.split("/").at(-1)}:${task.line}` : "";
    return html(
        "span",
        { class: "label", title: taskTitle(task) },
        swatch(taskColour(task)),
        html("span", { class: "name" }, task.name || "(no name)"),
        task.kind !== "task" && html("span", { class: "tag" }, task.kind),
        muted(task.domain === task.name ? "" : task.domain, place && ` ${place}`),
    );
}
