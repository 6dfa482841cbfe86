// A profile's stacks as a tree of frames, from either end. Nodes find their children only when asked, so
// drawing costs as much as is seen.
import { FOLDED, page, taskOf } from "./data.js";

/** @typedef {import("./data.js").Task} Task */
/** @typedef {import("./data.js").Code} Code */
/** @typedef {{name: string, task?: Task, code?: Code}} Frame Has neither if it stands for many. */
/** @typedef {{frames: Frame[], weight: number}} Stack */

const foldedTasks = { name: "[smaller tasks]" };
const otherTasks = { name: "[other tasks]" };
const foldedCalls = { name: "[smaller calls]" };
/** @type {Map<Task | Code, Frame>} */
const knownFrames = new Map();

/**
 * @param {Task | Code} thing
 * @param {Frame} frame
 */
function uniqueFrame(thing, frame) {
    if (!knownFrames.has(thing)) knownFrames.set(thing, frame);
    return knownFrames.get(thing) ?? frame;
}

/**
 * The frames from the root to each node of a tree.
 * @param {number[]} nodes
 * @param {(item: number) => Frame} frameOf
 */
function chains(nodes, frameOf) {
    /** @type {Frame[][]} */
    const all = [[]];
    for (let i = 0; i < nodes.length; i += 2) all.push(all[nodes[i]].concat(frameOf(nodes[i + 1])));
    return all;
}

/**
 * @param {import("./data.js").Profile} profile
 * @param {Task | null} task Only the stacks inside it, starting with it.
 * @param {boolean} withTasks Whether the open tasks come before the calls.
 * @returns {Stack[]}
 */
export function stacksOf(profile, task, withTasks) {
    const paths = chains(profile.paths, (item) => {
        const each = taskOf(item);
        return each
            ? uniqueFrame(each, { name: each.name, task: each })
            : item === FOLDED
              ? foldedTasks
              : otherTasks;
    });
    const calls = chains(profile.calls, (item) => {
        const each = profile.functions[item - 1];
        return each ? uniqueFrame(each, { name: each.short ?? each.name, code: each }) : foldedCalls;
    });
    const stacks = [];
    for (let i = 0; i < profile.stacks.length; i += 3) {
        const path = paths[profile.stacks[i]];
        const call = calls[profile.stacks[i + 1]];
        const start = task ? path.findIndex((frame) => frame.task === task) : 0;
        if (start >= 0)
            stacks.push({
                frames: withTasks ? path.slice(start).concat(call) : call,
                weight: profile.stacks[i + 2],
            });
    }
    return stacks;
}

/**
 * The task, and those that never run outside it.
 * @param {Task} task
 */
export function tasksWithin(task) {
    const profile = page.profiles.find((each) => !each.metric);
    const within = new Set([task]);
    /** @type {Set<Task>} */
    const outside = new Set();
    for (const { frames } of profile ? stacksOf(profile, null, true) : []) {
        const innermost = frames.at(-1)?.task;
        if (innermost) (frames.some((frame) => frame.task === task) ? within : outside).add(innermost);
    }
    for (const each of outside) within.delete(each);
    return within;
}

/** @param {Frame} frame */
export function isFolded(frame) {
    return frame === foldedCalls || frame === foldedTasks;
}

/** @param {Stack[]} stacks */
export function weightOf(stacks) {
    return stacks.reduce((sum, stack) => sum + stack.weight, 0);
}

/**
 * The functions in the stacks, with their weights there. Recursion counts once.
 * @param {Stack[]} stacks
 * @returns {Code[]}
 */
export function functionsOf(stacks) {
    /** @type {Map<Code, {row: Code, latest?: Stack}>} */
    const found = new Map();
    for (const stack of stacks) {
        stack.frames.forEach(({ code }, place) => {
            if (!code) return;
            const entry = found.get(code) ?? { row: { ...code, self: 0, total: 0 } };
            if (!entry.latest) found.set(code, entry);
            if (entry.latest !== stack) entry.row.total += stack.weight;
            if (place === stack.frames.length - 1) entry.row.self += stack.weight;
            entry.latest = stack;
        });
    }
    return [...found.values()].map((entry) => entry.row);
}

export class FlameNode {
    /**
     * @param {Frame} frame
     * @param {FlameNode | null} parent
     * @param {Stack[]} stacks Those that pass through it.
     * @param {boolean} inverted Whether stacks are read from their innermost frame.
     */
    constructor(frame, parent, stacks, inverted) {
        this.frame = frame;
        this.parent = parent;
        this.stacks = stacks;
        this.inverted = inverted;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.total = weightOf(stacks);
        /** @type {FlameNode[] | undefined} */
        this.found = undefined;
    }

    /** The weight of the stacks that end here. */
    get self() {
        return weightOf(this.stacks.filter((stack) => stack.frames.length === this.depth));
    }

    /**
     * The heaviest first.
     * @returns {FlameNode[]}
     */
    get children() {
        if (this.found) return this.found;
        /** @type {Map<Frame, Stack[]>} */
        const groups = new Map();
        for (const stack of this.stacks) {
            const frame = stack.frames.at(this.inverted ? -1 - this.depth : this.depth);
            if (frame && !groups.has(frame)) groups.set(frame, []);
            if (frame) groups.get(frame)?.push(stack);
        }
        this.found = [...groups].map(([frame, stacks]) => new FlameNode(frame, this, stacks, this.inverted));
        return this.found.sort((a, b) => b.total - a.total);
    }
}
