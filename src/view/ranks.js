// How the ranks of a job differ.
import { namedLabel } from "./counters.js";
import { report } from "./data.js";
import { hint, html, section } from "./dom.js";
import { Table } from "./table.js";
import { showAmount, showCounted, showTime } from "./units.js";

/** @typedef {import("./data.js").Row} Row */

/** A sentence, if one rank holds the others up. */
export function slowRank() {
    const { slow_rank: rank, slow_task: task, slow_function: code } = report.ranks ?? {};
    const causes = [task && `the task ${task.name}`, code && `the function ${code.name}`].filter(Boolean);
    const where = causes.length ? `, most of all in ${causes.join(" and ")}` : "";
    return Number.isInteger(rank) ? `The slow rank is ${rank}${where}.` : "";
}

/** @param {Row[]} rows */
function rankTable(rows) {
    const most = Math.max(...rows.map((row) => row.work_ns + row.wait_ns), 1);
    /** @type {(ns: number, colour: string) => HTMLElement} */
    const part = (ns, colour) => html("i", { style: `width:${(100 * ns) / most}%;background:${colour}` });
    /** @param {Row} row */
    const bar = (row) =>
        html("div", { class: "bar" }, part(row.work_ns, "var(--task-0)"), part(row.wait_ns, "var(--wait)"));
    /** @type {import("./table.js").Column[]} */
    const columns = [
        { title: "Rank", key: "rank" },
        { title: "Host", key: "host", style: "text minor" },
        { title: "Work, then waiting", show: (_, row) => bar(row), style: "text wide" },
        { title: "Work", key: "work_ns", show: showTime },
        { title: "Waiting", key: "wait_ns", show: showTime },
    ];
    return new Table("Ranks", columns, rows, { sortedBy: "work_ns" }).element;
}

/**
 * @param {string} title
 * @param {Row[]} rows
 * @param {"total" | "self"} figure
 * @param {string} unit
 */
function spreadTable(title, rows, figure, unit) {
    for (const row of rows) {
        for (const key of ["min", "mean", "max"]) row[key] = row[figure][key] ?? row[figure][`${key}_ns`];
        row.max_rank = row[figure].max_rank;
    }
    /** @param {number} amount */
    const show = (amount) => showAmount(amount, unit);
    /** @type {import("./table.js").Column[]} */
    const columns = [
        { title: "Name", key: "name", show: (_, row) => namedLabel(row), style: "text wide" },
        { title: "Min", key: "min", show, style: "minor" },
        { title: "Mean", key: "mean", show },
        { title: "Max", key: "max", show },
        { title: "In rank", key: "max_rank" },
    ];
    return rows.length ? [html("h3", {}, title), new Table(title, columns, rows).element] : [];
}

export function ranksSection() {
    const { ranks, hosts, samples, metrics } = report;
    if (!(ranks?.count > 1)) return null;
    const unit = metrics.find((/** @type {Row} */ each) => each.name === samples.metric)?.unit ?? "";
    const clocks = hosts.aligned_by ? `, aligned by ${hosts.aligned_by}` : "";
    const size = `${showCounted(ranks.count, "rank")} on ${showCounted(hosts.count, "host")}${clocks}.`;
    return section(
        "ranks",
        "Ranks",
        [],
        hint(size, " ", slowRank() || "No rank stands out as slow."),
        rankTable(ranks.each),
        ...spreadTable("Tasks over ranks, total", ranks.tasks, "total", "ns"),
        ...spreadTable("Functions over ranks, self", ranks.functions, "self", unit),
    );
}
