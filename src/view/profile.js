// The section with the flame graph and its functions, which follow the chosen task and metric.
import { FOLDED, nestingTasks, page } from "./data.js";
import { checkBox, choice, code, fill, hint, html, muted, searchBox, section } from "./dom.js";
import { Flame } from "./flame.js";
import { FlameNode, functionsOf, isFolded, stacksOf, weightOf } from "./stacks.js";
import { chosenTask, soughtFunction, taskLabel } from "./state.js";
import { Table } from "./table.js";
import { showAmount, showShare } from "./units.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./stacks.js").Stack} Stack */

const METRIC_TITLES = new Map([
    ["", "Time in tasks"],
    ["cpu", "CPU time"],
    ["allocated", "Allocated"],
    ["allocations", "Allocations"],
    ["peak", "At the peak"],
    ["leaked", "Leaked"],
    ["touched", "Touched"],
]);

/** @param {Profile} profile */
function metricTitle(profile) {
    return METRIC_TITLES.get(profile.metric) ?? profile.metric;
}

/** @param {import("./data.js").Code} row */
export function functionLabel(row) {
    const name = html("span", { class: "name" }, row.short ?? row.name);
    return html("span", { class: "label", title: row.name }, name, muted(row.module));
}

/**
 * @param {Profile} profile
 * @param {Stack[]} stacks
 */
function functionTable(profile, stacks) {
    const whole = weightOf(stacks);
    /** @param {number} weight */
    const show = (weight) => showAmount(weight, profile.unit);
    /** @type {import("./table.js").Column[]} */
    const columns = [
        {
            title: "Function",
            key: "name",
            show: (_, row) => functionLabel(row),
            style: "text wide",
        },
        { title: "Self", key: "self", show, help: "In its own code" },
        { title: "%", show: (_, row) => showShare(row.self, whole) },
        { title: "Total", key: "total", show, help: "With what it calls" },
    ];
    const table = new Table(
        "Functions",
        columns,
        chosenTask.value ? functionsOf(stacks) : profile.functions,
        {
            sortedBy: "self",
            choose: (row) => soughtFunction.set(row.name === soughtFunction.value ? "" : row.name),
        },
    );
    table.mark((row) => row.name === soughtFunction.value);
    return table;
}

/** @param {Profile} profile */
function whyNoFlame(profile) {
    const task = chosenTask.value;
    if (task && !nestingTasks.includes(task))
        return `Stacks belong to the tasks that nest on a thread, and this is of the kind “${task.kind}”.`;
    if (task && profile.paths.some((item, place) => place % 2 && item === FOLDED))
        return "It has too little to be kept on this page; ittprof view --task NAME makes one for it.";
    return `${metricTitle(profile)}: nothing was recorded${task ? " inside this task" : ""}.`;
}

/**
 * @param {Profile} profile
 * @param {Stack[]} stacks
 */
function flameNotes(profile, stacks) {
    const negative = weightOf(stacks.filter((stack) => stack.weight < 0));
    const folded = weightOf(stacks.filter((stack) => stack.frames.some(isFolded)));
    return [
        folded &&
            hint(
                "To keep this page small, ",
                showShare(folded, weightOf(stacks)),
                " of this lost frames to ",
                code("[smaller calls]"),
                " or ",
                code("[smaller tasks]"),
                ". Filters such as ",
                code("--task"),
                " bring them back.",
            ),
        negative &&
            hint(`Stacks of negative weight, ${showAmount(negative, profile.unit)} in all, are not drawn.`),
    ];
}

class ProfileView {
    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.inverted = false;
        this.withTasks = true;
        this.query = "";
        /** @type {Stack[]} */
        this.stacks = [];
        /** @type {Table | undefined} */
        this.functions = undefined;
        this.flame = new Flame(() => chosenTask.set(null));
        this.scope = html("span", { class: "scope" });
        this.matched = html("span", { class: "muted", role: "status" });
        this.body = html("div");
    }

    /** @param {Partial<ProfileView>} changes */
    update(changes = {}) {
        const { profile, flame } = Object.assign(this, changes);
        const task = chosenTask.value;
        const hadFocus = [this.body, this.scope].some((part) => part.contains(document.activeElement));
        const stacks = (this.stacks = stacksOf(profile, task, this.withTasks || !profile.metric));
        const drawn = stacks.filter((stack) => stack.weight > 0);
        const all = html("button", { class: "clear", click: () => chosenTask.set(null) }, "Show all");
        fill(this.scope, task && muted("inside"), task && taskLabel(task), task && all);
        this.functions = profile.metric && stacks.length ? functionTable(profile, stacks) : undefined;
        const graph = drawn.length
            ? [flame.box, flame.details]
            : [html("p", { class: "empty" }, whyNoFlame(profile))];
        fill(this.body, ...graph, ...flameNotes(profile, stacks), this.functions?.element);
        if (drawn.length)
            flame.show(new FlameNode({ name: "all" }, null, drawn, this.inverted), profile.unit);
        if (hadFocus) flame.canvas.focus({ preventScroll: true });
        this.highlight();
    }

    highlight() {
        const { query } = this;
        /** @type {Map<import("./stacks.js").Frame, boolean>} */
        const known = new Map();
        /** @param {import("./stacks.js").Frame} frame */
        const sought = (frame) => {
            const name = frame.code?.name ?? frame.name;
            if (!known.has(frame))
                known.set(
                    frame,
                    query ? name.toLowerCase().includes(query) : !!name && name === soughtFunction.value,
                );
            return known.get(frame) === true;
        };
        const active = query || soughtFunction.value;
        const weight = active ? weightOf(this.stacks.filter((stack) => stack.frames.some(sought))) : 0;
        fill(this.matched, active && `${showShare(weight, weightOf(this.stacks))} matches`);
        this.flame.highlight(sought);
        this.functions?.mark((row) => row.name === soughtFunction.value);
        if (this.functions && this.functions.query !== query) this.functions.search(query);
    }
}

export function profileSection() {
    const profiles = [...page.profiles].sort((a, b) => Number(!a.metric) - Number(!b.metric));
    if (!profiles.length) return null;
    const view = new ProfileView(profiles[0]);
    const metrics = profiles.map(
        (profile) => /** @type {[Profile, string]} */ ([profile, metricTitle(profile)]),
    );
    const mixed = profiles.some((profile) => profile.metric && profile.paths.length);

    const toolbar = html(
        "div",
        { class: "toolbar" },
        choice("Metric", metrics, profiles[0], (profile) => view.update({ profile })),
        choice(
            "Direction",
            [
                [false, "Top-down"],
                [true, "Bottom-up"],
            ],
            false,
            (inverted) => view.update({ inverted }),
        ),
        mixed && checkBox("Split by task", true, (withTasks) => view.update({ withTasks })),
        html("span", { class: "spring" }),
        view.matched,
        searchBox("Find a function", (query) => Object.assign(view, { query }).highlight()),
    );
    chosenTask.watch(() => view.update());
    soughtFunction.watch(() => view.highlight());
    return section("flame", "Flame graph", [view.scope], toolbar, view.body);
}
