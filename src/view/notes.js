// What went wrong with the recording, and where to look further.
import { omitted, page, report } from "./data.js";
import { command, fill, hint, html, section } from "./dom.js";
import { chosenTime } from "./state.js";
import { showCounted, showNumber } from "./units.js";

/** Problems that change what the figures mean come before the figures. */
export function problemsBox() {
    const { messages, lost_events: lostEvents, lost_samples: lostSamples } = report.problems;
    const lost = [
        lostEvents && showCounted(lostEvents, "event"),
        lostSamples && showCounted(lostSamples, "sample"),
    ].filter(Boolean);
    /** @type {string[]} */
    const lines = [
        lost.length && `${lost.join(" and ")} could not be recorded, so the figures are too low.`,
        ...messages,
        report.xpti?.note,
        omitted(messages) && `${showCounted(omitted(messages), "more message")}: see ittprof report.`,
    ].filter(Boolean);
    const items = lines.map((line) => html("li", {}, line));
    return (
        lines.length &&
        html(
            "ul",
            { id: "problems", class: lost.length ? "notice grave" : "notice", "aria-label": "Problems" },
            ...items,
        )
    );
}

export function notesSection() {
    const { problems, samples } = report;
    const { totals } = page;
    /** @type {[number, string][]} */
    const counts = [
        [totals.unfinished, "Spans left unfinished, counted up to their process's last record"],
        [problems.stray_ends, "Ends without a begin, which closed nothing"],
        [problems.odd_calls, "Calls with NULL or odd arguments"],
        [
            samples.partial,
            `Samples, of ${showNumber(samples.count)}, whose path could not be followed to its start`,
        ],
        [page.omitted_metrics, "Metrics that did not fit on this page; --metric NAME puts one first"],
    ];
    const lines = counts.filter(([count]) => count).map(([count, what]) => `${what}: ${showNumber(count)}`);
    if (page.nesting_dropped)
        lines.push(
            "Tasks nest in too many ways to keep them all, so the flame graph may have some as outermost.",
        );
    const items = lines.map((line) => html("li", {}, line));
    return lines.length ? section("notes", "Notes", [], html("ul", {}, ...items)) : null;
}

/**
 * The words of a command with this page's filters, and the stretch of time that is marked.
 * @param {string} verb
 */
export function commandFor(verb) {
    const time = chosenTime.value;
    const words = ["ittprof", verb, page.recording];
    for (let i = 0; i < page.filters.length; i += 2)
        if (!time || !["--from", "--to"].includes(page.filters[i]))
            words.push(...page.filters.slice(i, i + 2));
    /** @param {number} ns */
    const seconds = (ns) => `${(ns / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`; // never with an exponent
    return time ? [...words, "--from", seconds(time[0]), "--to", seconds(time[1])] : words;
}

export function timelineSection() {
    const box = html("div");
    chosenTime.watch(() => fill(box, command(commandFor("export"))));
    const link = html(
        "a",
        { href: "https://ui.perfetto.dev", target: "_blank", rel: "noreferrer" },
        "ui.perfetto.dev",
    );
    return section(
        "timeline",
        "Timeline",
        [],
        html(
            "p",
            {},
            "To see each task in its place, export the recording and open the file in Perfetto, at ",
            link,
            ".",
        ),
        box,
        page.lanes.length &&
            hint("A long recording opens faster in parts: mark a stretch of time under Threads."),
    );
}
