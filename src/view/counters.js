// Counters, over time and as a table.
import { omitted, page, report } from "./data.js";
import { fill, hint, html, muted, section } from "./dom.js";
import { barsPath, figures, timeChart, timePlot } from "./plot.js";
import { Table } from "./table.js";
import { showAmount, showCounted, showNumber } from "./units.js";

/** @typedef {import("./data.js").Row} Row */

/** @param {Row} row */
export function namedLabel(row) {
    const name = html("span", { class: "name" }, row.name);
    return html("span", { class: "label", title: row.name }, name, muted(row.domain ?? row.module));
}

/**
 * @param {import("./data.js").Series} series
 * @returns {import("./plot.js").Strip}
 */
function seriesStrip(series) {
    const row = report.counters.find(
        (/** @type {Row} */ each) => each.name === series.name && each.domain === series.domain,
    );
    /** @param {number} value */
    const show = (value) => showAmount(value, row?.context.units ?? "");
    const values = series.bins.flat();
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const floor = Math.min(0, least);
    const halfRange = Math.max(0, most) / 2 - floor / 2 || 1; // the whole may be too large for a number
    /** @param {number} value */
    const level = (value) => Math.round(95 * ((value / 2 - floor / 2) / halfRange));
    const bands = series.bins.map(([low, high = low]) =>
        low === undefined ? null : [level(low), level(high ?? low) + 5],
    );
    const chart = timeChart();
    fill(
        chart,
        barsPath(
            bands.map((band) => band && [0, band[0]]),
            "var(--chosen)",
        ),
        barsPath(bands, "var(--accent)"),
    );
    return {
        label: [namedLabel(series)],
        charts: [chart],
        figures: figures(show(row?.min ?? least), show(row?.max ?? most)),
        describe: (bin) => [
            muted(`${series.name}: `),
            series.bins[bin]?.map(show).join(" to ") || "no value",
        ],
    };
}

/** @type {(value: number, row: Row) => string} */
const showCounter = (value, row) => showAmount(value, row.context.units ?? "");

/** @type {import("./table.js").Column[]} */
const COUNTER_COLUMNS = [
    { title: "Counter", key: "name", show: (_, row) => namedLabel(row), style: "text wide" },
    { title: "Changes", key: "count", show: showNumber },
    { title: "Last", key: "last", show: showCounter },
    { title: "Min", key: "min", show: showCounter, style: "minor" },
    { title: "Max", key: "max", show: showCounter },
];

export function countersSection() {
    const { series } = page;
    const all = report.counters.length + omitted(report.counters);
    if (!all) return null;
    return section(
        "counters",
        "Counters",
        [
            page.totals.processes > 1 &&
                hint("A band reaches from the lowest value in any process to the highest."),
        ],
        series.length && timePlot("Counters over time", series.map(seriesStrip), figures("Min", "Max")),
        series.length &&
            all > series.length &&
            hint(`${showNumber(series.length)} of ${showCounted(all, "counter")} are drawn.`),
        new Table("Counters", COUNTER_COLUMNS, report.counters).element,
    );
}
