// The page's data. `report` is what `ittprof report --json` prints, and `page` what only the page needs.
// An array that was cut short ends in {"omitted": COUNT}.

/** @typedef {Record<string, any>} Row */

/**
 * @typedef {object} Task A row of the report's tasks.
 * @property {string} kind
 * @property {string} domain
 * @property {string} name
 * @property {string} [file]
 * @property {number} [line]
 * @property {number} count
 * @property {number} unfinished
 * @property {number} total_ns
 * @property {number} self_ns
 * @property {number} min_ns
 * @property {number} p50_ns
 * @property {number} p99_ns
 * @property {number} max_ns
 * @property {number[]} [durations] Counts, in steps of equal ratio from 1 + min_ns to 1 + max_ns.
 */

/** @typedef {{name: string, short?: string, module: string, self: number, total: number}} Code A function. */

/**
 * @typedef {object} Profile The stacks of one metric. In both trees node 0 is the root, and is not listed.
 * @property {string} metric Empty for the time in tasks.
 * @property {string} unit
 * @property {number} total
 * @property {Code[]} functions
 * @property {number[]} paths A parent and an item for each node; see `taskOf`.
 * @property {number[]} calls The same, where the item counts `functions` from 1, or is FOLDED.
 * @property {number[]} stacks A path, a call and a weight for each.
 */

/**
 * @typedef {object} Lane A thread, or all those that have no lane of their own.
 * @property {number} [threads] How many, for the latter.
 * @property {number} [height] How many of them a full bin stands for.
 * @property {number} [pid]
 * @property {number} [tid]
 * @property {number} [rank]
 * @property {string} [command]
 * @property {string} [name]
 * @property {boolean} [partial] Some of its time is in the lane of the others.
 * @property {number} task_ns
 * @property {number} wait_ns
 * @property {number} cpu_ns
 * @property {number[][]} bins In percent: CPU, waiting, in tasks, then pairs of an item and its share.
 */

// A counter, with its lowest and highest value in each bin.
/** @typedef {{domain: string, name: string, bins: ([number, number] | [number] | [])[]}} Series */

/**
 * @typedef {object} Page
 * @property {string} version
 * @property {string} recording
 * @property {string[]} filters Options, each followed by its value. A switch comes last.
 * @property {Record<string, number>} totals
 * @property {boolean} nesting_dropped
 * @property {{origin_ns: number, end_ns: number, bin_ns: number}} time
 * @property {number[][]} durations
 * @property {Lane[]} lanes
 * @property {Series[]} series
 * @property {number} omitted_metrics
 * @property {Profile[]} profiles
 */

export const FOLDED = 0;
const FIRST_TASK_ITEM = 2;

/** @type {WeakMap<object, number>} */
const omissions = new WeakMap();

/** @param {string} text */
function printable(text) {
    return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
        const digits = character.charCodeAt(0).toString(16);
        return digits.length > 2 ? `\\u${digits.padStart(4, "0")}` : `\\x${digits.padStart(2, "0")}`;
    });
}

/**
 * Shows the control characters in names, and takes the marks off arrays that were cut.
 * @param {any} value
 */
function tidy(value) {
    if (Array.isArray(value) && value.at(-1)?.omitted) omissions.set(value, value.pop().omitted);
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
        if (typeof value[key] === "string") value[key] = printable(value[key]);
        else if (value[key] && typeof value[key] === "object") tidy(value[key]);
    }
    return value;
}

/**
 * A counter may have more digits than a double.
 * @param {string} key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function exactCounter(key, value, context) {
    const source = context?.source ?? "";
    return source.length > 15 && ["last", "min", "max"].includes(key) && /^-?\d+$/.test(source)
        ? BigInt(source)
        : value;
}

/** @type {Row & {tasks: Task[]}} */
export const report = tidy(JSON.parse(document.getElementById("report")?.textContent ?? "", exactCounter));
/** @type {Page} */
export const page = tidy(JSON.parse(document.getElementById("page")?.textContent ?? ""));

report.tasks.forEach((task, index) => (task.durations = page.durations[index]));

/**
 * How many rows did not fit on the page.
 * @param {object} rows
 */
export function omitted(rows) {
    return omissions.get(rows) ?? 0;
}

/**
 * The rows that pass the test, with as many omitted as before.
 * @param {Row[]} rows
 * @param {(row: Row) => boolean} test
 */
export function rowsWhere(rows, test) {
    const passed = rows.filter(test);
    omissions.set(passed, omitted(rows));
    return passed;
}

/**
 * The task for an item of a path or a lane, unless it is FOLDED or not in the table.
 * @param {number} item
 * @returns {Task | undefined}
 */
export function taskOf(item) {
    return report.tasks[item - FIRST_TASK_ITEM];
}

/** Spans that nest on a thread, so that their self times add up. */
export const nestingTasks = report.tasks.filter((task) => ["task", "call", "kernel"].includes(task.kind));
