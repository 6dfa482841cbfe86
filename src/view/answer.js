// The top of the page: what ran, and where its time went.
import { page, report } from "./data.js";
import { code, hint, html, muted, section } from "./dom.js";
import { functionLabel } from "./profile.js";
import { slowRank } from "./ranks.js";
import { chosenTask, soughtFunction, taskColour, taskLabel, tasksBySelf } from "./state.js";
import { showCounted, showShare, showTime } from "./units.js";

const LEADERS = 5;

/** @typedef {{label: HTMLElement, ns: number, colour: string, choose: () => void}} Leader */

/**
 * @param {string} title
 * @param {Leader[]} leaders
 * @param {number} whole
 */
function leaderCard(title, leaders, whole) {
    const lines = leaders.map(({ label, ns, colour, choose }) => {
        const click = () => {
            choose();
            document.getElementById("flame")?.scrollIntoView();
        };
        const style = `--part:${Math.min(100, (100 * ns) / whole)}%;--colour:${colour}`;
        return html(
            "button",
            { style, click },
            label,
            html("b", {}, showTime(ns)),
            muted(showShare(ns, whole)),
        );
    });
    return leaders.length && html("div", { class: "leaders" }, html("h3", {}, title), ...lines);
}

/** @param {string} name */
function stressed(name) {
    return html("strong", {}, name.length > 70 ? `${name.slice(0, 70)}…` : name || "(no name)");
}

/**
 * A wait lies inside other spans, as do the stretches into which OpenMP's barriers cut a region.
 * @param {import("./data.js").Task} span
 */
function isPartOfAnother(span) {
    return span.kind === "wait" || (span.kind === "frame" && span.domain.includes("$omp$barrier"));
}

/** The OpenMP region whose threads waited longest, if that is a tenth of their time or more. */
function unevenRegion() {
    const [worst] = [...report.openmp].sort((a, b) => b.barrier_wait_ns - a.barrier_wait_ns);
    if (!worst || worst.imbalance_percent < 10) return null;
    const share = `${worst.imbalance_percent.toFixed(1)}% of their time`;
    const words = ["The threads of ", stressed(worst.name), ` waited for each other for ${share}.`];
    return html("p", { class: "answer" }, ...words);
}

export function answerSection() {
    const { totals } = page;
    // A program may have only frames or regions. Those may overlap, so they are set against the run.
    const nested = totals.self_ns > 0;
    const outer = report.tasks.filter((span) => span.self_ns > 0 && !isPartOfAnother(span));
    const spans = nested ? tasksBySelf : outer.length ? outer : report.tasks;
    const tasks = spans.filter((task) => task.self_ns > 0).slice(0, LEADERS);
    const whole = nested ? totals.self_ns : page.time.end_ns - page.time.origin_ns;
    const cpu = page.profiles.find((profile) => profile.metric === "cpu");
    const functions = (cpu?.functions ?? []).filter((row) => row.self > 0).slice(0, LEADERS);

    const sentence = html("p", { class: "answer" });
    if (tasks.length) {
        const share = `${showShare(tasks[0].self_ns, whole)} of ${nested ? "the time in tasks" : "the run"}`;
        sentence.append(stressed(tasks[0].name), ` took ${showTime(tasks[0].self_ns)}, ${share}. `);
    }
    if (cpu && functions.length) {
        const { short, name, self } = functions[0];
        sentence.append(
            "The most CPU time, ",
            showShare(self, cpu.total),
            ", went to ",
            stressed(short ?? name),
            ".",
        );
    }
    if (!sentence.hasChildNodes()) sentence.append("No time was recorded in tasks or in samples.");

    const taskLeaders = tasks.map((task) => ({
        label: taskLabel(task),
        ns: task.self_ns,
        colour: taskColour(task),
        choose: () => chosenTask.set(task),
    }));
    const functionLeaders = functions.map((row) => ({
        label: functionLabel(row),
        ns: row.self,
        colour: "var(--cpu)",
        choose: () => {
            chosenTask.set(null);
            soughtFunction.set(row.name);
        },
    }));
    const cards = html(
        "div",
        { class: "cards" },
        leaderCard(nested ? "Tasks, by their own time" : "Spans, by their time", taskLeaders, whole),
        leaderCard("Functions, by their own CPU time", functionLeaders, cpu?.total ?? 0),
    );
    return section(
        "answer",
        "Where the time went",
        [],
        sentence,
        slowRank() && html("p", { class: "answer" }, slowRank()),
        unevenRegion(),
        cards,
    );
}

export function banner() {
    const { totals, time, filters } = page;
    const first = report.processes[0];
    const facts = [
        time.end_ns > time.origin_ns && `${showTime(time.end_ns - time.origin_ns)} long`,
        totals.cpu_ns && `${showTime(totals.cpu_ns)} of CPU`,
        totals.task_ns && `${showTime(totals.task_ns)} in ${showCounted(totals.tasks, "task")}`,
        totals.wait_ns && `${showTime(totals.wait_ns)} of waiting`,
        showCounted(totals.processes, "process"),
        showCounted(totals.threads, "thread"),
        totals.running && "still running",
    ];
    const title = first?.arguments || first?.command || page.recording;
    return html(
        "div",
        { class: "banner" },
        html("h1", { title }, title.replace(/^\S*\//, "")),
        hint(facts.filter(Boolean).join(" · ")),
        filters.length && hint("Filtered by ", code(filters.join(" "))),
    );
}
