// Puts the page together.
import { answerSection, banner } from "./answer.js";
import { countersSection } from "./counters.js";
import { page, report } from "./data.js";
import { hint, html, keys } from "./dom.js";
import { notesSection, problemsBox, timelineSection } from "./notes.js";
import { profileSection } from "./profile.js";
import { ranksSection } from "./ranks.js";
import { chosenTask, soughtFunction } from "./state.js";
import { detailsSection, memorySection, waitsSection } from "./tables.js";
import { tasksSection } from "./tasks.js";
import { threadsSection } from "./threads.js";

function themeButton() {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)");
    const button = html("button", { class: "theme", click: () => apply(root.dataset.theme !== "dark") });
    /** @param {boolean} dark */
    const apply = (dark) => {
        root.dataset.theme = dark ? "dark" : "light";
        button.textContent = dark ? "Light" : "Dark";
    };
    system.addEventListener("change", () => apply(system.matches));
    apply(system.matches);
    return button;
}

/** @param {HTMLElement[]} sections */
function navigation(sections) {
    const links = sections.map((each) =>
        html("a", { href: `#${each.id}` }, each.querySelector("h2")?.textContent),
    );
    return html(
        "nav",
        {},
        html("a", { class: "brand", href: "#" }, "ittprof"),
        html("div", {}, ...links),
        themeButton(),
    );
}

function footer() {
    /** @param {string} key */
    const kbd = (key) => html("kbd", {}, key);
    return html(
        "footer",
        {},
        hint(
            kbd("/"),
            " search · ",
            kbd("↑↓←→"),
            " move · ",
            kbd("Enter"),
            " choose or zoom · ",
            kbd("Esc"),
            " back",
        ),
        hint(`${page.recording}, as read by ittprof ${page.version}`),
    );
}

const pageKeys = keys({
    "/": () => [...document.getElementsByTagName("input")].find((input) => input.type === "search")?.focus(),
    Escape: () => {
        chosenTask.set(null);
        soughtFunction.set("");
    },
});

const allSections = [
    tasksSection(),
    profileSection(),
    ranksSection(),
    threadsSection(),
    countersSection(),
    waitsSection(),
    memorySection(),
    report.processes.length ? timelineSection() : null,
    detailsSection(),
    notesSection(),
].flatMap((each) => each ?? []);

document.title = `${report.processes[0]?.command || page.recording} · ittprof`;
document.body.append(
    navigation(allSections),
    html("main", {}, banner(), problemsBox(), answerSection(), ...allSections, footer()),
);
document.addEventListener("keydown", (event) => {
    const box = event.target instanceof HTMLInputElement && event.target.type === "search" && event.target;
    if (!box || (event.key === "Escape" && !box.value)) pageKeys(event);
});
