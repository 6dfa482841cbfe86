// The sections that are tables of the report and nothing more.
import { namedLabel } from "./counters.js";
import { report, rowsWhere } from "./data.js";
import { hint, html, section } from "./dom.js";
import { Table } from "./table.js";
import { showBytes, showCounted, showNumber, showTime } from "./units.js";

/** @typedef {import("./table.js").Column} Column */
/** @typedef {{title: string, rows?: import("./data.js").Row[], columns: Column[]}} Listing */

/** @type {(show: Column["show"]) => (title: string, key: string, style?: string) => Column} */
const columnOf = (show) => (title, key, style) => ({ title, key, show, style });
const timeColumn = columnOf(showTime);
const bytesColumn = columnOf(showBytes);
const numberColumn = columnOf(showNumber);
const plainColumn = columnOf(String);
const percentColumn = columnOf((percent) => `${percent.toFixed(1)}%`);

/** @param {string} title */
function nameColumn(title) {
    return columnOf((_, row) => namedLabel(row))(title, "name", "text wide");
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Listing[]} listings
 * @param {import("./dom.js").Child[]} opening
 */
function listingSection(id, title, listings, opening = []) {
    const parts = listings.flatMap(({ title: heading, rows, columns }) =>
        rows?.length
            ? [heading !== title && html("h3", {}, heading), new Table(heading, columns, rows).element]
            : [],
    );
    return parts.length || opening.length ? section(id, title, [], ...opening, ...parts) : null;
}

export function waitsSection() {
    return listingSection("waits", "Waits", [
        {
            title: "Waits",
            // An address that nobody named or waited on says nothing.
            rows: rowsWhere(report.sync, (row) => row.waits || !row.name.startsWith("0x")),
            columns: [
                nameColumn("Object"),
                plainColumn("Type", "type", "text minor"),
                timeColumn("Waited", "wait_ns"),
                numberColumn("Waits", "waits"),
                timeColumn("Longest", "max_wait_ns"),
                timeColumn("Held", "hold_ns", "minor"),
                numberColumn("Holds", "holds", "minor"),
            ],
        },
        {
            title: "OpenMP regions",
            rows: report.openmp,
            columns: [
                nameColumn("Region"),
                timeColumn("Total", "total_ns"),
                numberColumn("Count", "count", "minor"),
                numberColumn("Threads", "threads", "minor"),
                timeColumn("At barriers", "barrier_wait_ns"),
                percentColumn("Imbalance", "imbalance_percent"),
                plainColumn("Schedule", "schedule", "text minor"),
            ],
        },
    ]);
}

const HEAP_COLUMNS = [
    bytesColumn("Allocated", "allocated"),
    numberColumn("Allocations", "allocations", "minor"),
    bytesColumn("At the peak", "peak", "minor"),
    bytesColumn("Leaked", "leaked"),
];

/** @param {import("./data.js").Row} memory */
function memorySummary(memory) {
    const facts = [
        `${showBytes(memory.allocated)} allocated in ${showCounted(memory.allocations, "block")}`,
        `${showBytes(memory.peak)} held at the peak`,
        `${showBytes(memory.leaked)} still held at the end`,
        memory.touched !== null && `${showBytes(memory.touched)} touched`,
    ];
    const estimate = memory.exact ? "" : " These are estimates from samples; record --memory=all is exact.";
    const warnings = memory.objects
        .filter((/** @type {import("./data.js").Row} */ object) => object.lone_thread)
        .slice(0, 5)
        .map((/** @type {import("./data.js").Row} */ { name, touched, lone_thread: thread }) =>
            html(
                "li",
                {},
                `${name}: thread ${thread} touched ${showBytes(touched)} first, so on one NUMA node.`,
            ),
        );
    return [
        html("p", {}, `${facts.filter(Boolean).join(", ")}.${estimate}`),
        warnings.length && html("ul", { class: "notice" }, ...warnings),
        hint("The flame graph has a metric for each, and the counter “live bytes” has the heap over time."),
    ];
}

export function memorySection() {
    const { memory, allocators } = report;
    const listings = [
        {
            title: "By function",
            rows: memory?.functions,
            columns: [
                plainColumn("Function", "function", "text wide"),
                plainColumn("Caller", "caller", "text minor"),
                ...HEAP_COLUMNS,
            ],
        },
        { title: "By task", rows: memory?.tasks, columns: [nameColumn("Task"), ...HEAP_COLUMNS] },
        {
            title: "By process",
            rows: memory?.processes.length > 1 ? memory.processes : [],
            columns: [
                plainColumn("Process", "pid", "text wide"),
                plainColumn("Rank", "rank"),
                ...HEAP_COLUMNS,
            ],
        },
        {
            title: "Data objects, and who touched them first",
            rows: memory?.objects,
            columns: [
                plainColumn("Object", "name", "text wide"),
                plainColumn("Allocated in", "function", "text minor"),
                columnOf((parts) => parts[0]?.function ?? "–")("Mostly touched in", "parts", "text minor"),
                bytesColumn("Size", "size"),
                bytesColumn("Touched", "touched"),
                numberColumn("Threads", "threads"),
            ],
        },
        {
            title: "The program's own allocators",
            rows: allocators,
            columns: [
                nameColumn("Function"),
                bytesColumn("Allocated", "bytes"),
                numberColumn("Blocks", "count"),
                numberColumn("Freed", "frees"),
            ],
        },
    ];
    return listingSection("memory", "Memory", listings, memory ? memorySummary(memory) : []);
}

export function detailsSection() {
    return listingSection("details", "Details", [
        {
            title: "Processes",
            rows: report.processes,
            columns: [
                columnOf((text, row) => text || row.command)("Command", "arguments", "text wide"),
                plainColumn("Host", "host", "text minor"),
                plainColumn("Process", "pid"),
                plainColumn("Rank", "rank"),
            ],
        },
        {
            title: "Metadata outside tasks",
            rows: report.metadata,
            columns: [
                nameColumn("Key"),
                plainColumn("Latest", "last", "text"),
                numberColumn("Count", "count"),
            ],
        },
        {
            title: "The program's own histograms",
            rows: report.histograms,
            columns: [
                nameColumn("Name"),
                columnOf((values) => values.join(", "))("Latest", "y", "text"),
                numberColumn("Count", "count"),
            ],
        },
    ]);
}
