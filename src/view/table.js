// A table that sorts, searches and takes the keyboard. Rows are made as they are scrolled to.
import { omitted } from "./data.js";
import { code, fill, hint, html, keys } from "./dom.js";
import { showCounted } from "./units.js";

/** @typedef {import("./data.js").Row} Row */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [key] The field that it shows and sorts by.
 * @property {(value: any, row: any) => import("./dom.js").Child} [show]
 * @property {string} [style] Classes: "text" for words, "wide" to take the room that is left, "minor" to be
 *     left out of a narrow window.
 * @property {string} [help]
 */

const ROWS_AT_ONCE = 30;

export class Table {
    /**
     * @param {string} label
     * @param {Column[]} columns
     * @param {Row[]} rows
     * @param {{sortedBy?: string, choose?: (row: any) => void, isListed?: (row: any) => boolean}} options
     */
    constructor(label, columns, rows, { sortedBy, choose, isListed = () => true } = {}) {
        this.columns = columns;
        this.rows = rows;
        this.choose = choose;
        this.sorted = columns.find((column) => sortedBy && column.key === sortedBy);
        this.descending = true;
        this.query = "";
        /** @type {(row: any) => boolean} */
        this.isListed = isListed;
        /** @type {Row[]} */
        this.listed = [];
        /** @type {(row: Row) => boolean} */
        this.isChosen = () => false;
        this.headings = columns.map((column) => this.heading(column));
        this.body = html("tbody", choose && { keydown: this.rowKeys() });
        this.note = hint();
        const head = html("thead", {}, html("tr", {}, ...this.headings));
        const table = html("table", { "aria-label": label, role: choose && "grid" }, head, this.body);
        this.box = html("div", { class: "rows", scroll: () => this.scrolled() }, table);
        this.element = html("div", { class: "table" }, this.box, this.note);
        this.draw();
    }

    /** @param {Column} column */
    heading(column) {
        const click = () => {
            this.descending = column === this.sorted ? !this.descending : !column.style?.includes("text");
            this.sorted = column;
            this.draw();
        };
        const title = column.key ? html("button", { click }, column.title) : column.title;
        return html("th", { scope: "col", class: column.style, title: column.help }, title);
    }

    /** @param {string} query */
    search(query) {
        this.query = query;
        this.draw();
    }

    /** @param {Row} row */
    matches(row) {
        const text = Object.values(row)
            .filter((value) => typeof value === "string")
            .join(" ")
            .toLowerCase();
        return this.query.split(" ").every((word) => text.includes(word));
    }

    draw() {
        const key = this.sorted?.key;
        const sign = this.descending ? -1 : 1;
        this.listed = this.rows.filter((row) => this.isListed(row) && (!this.query || this.matches(row)));
        if (key) this.listed.sort((a, b) => sign * (Number(a[key] > b[key]) - Number(a[key] < b[key])));
        this.headings.forEach((heading, place) => {
            heading.ariaSort =
                this.columns[place] !== this.sorted ? null : sign < 0 ? "descending" : "ascending";
        });
        fill(this.body);
        if (this.box.isConnected) this.box.scrollTop = 0;
        this.reach(ROWS_AT_ONCE);
        const left = omitted(this.rows);
        fill(
            this.note,
            this.query && !this.listed.length && "Nothing matches. ",
            left && `${showCounted(left, "more row")} did not fit on this page; all are in `,
            left && code("ittprof report --json"),
        );
    }

    /** @param {number} count */
    reach(count) {
        for (const row of this.listed.slice(this.body.rows.length, count)) {
            const cells = this.columns.map(({ key = "", show = String, style }) => {
                const content = key && (row[key] ?? null) === null ? "–" : show(row[key], row);
                const cut = style?.includes("text") && typeof content === "string";
                return html("td", { class: style, title: cut ? content : undefined }, content);
            });
            const line = html("tr", {}, ...cells);
            if (this.choose) {
                line.tabIndex = this.body.rows.length ? -1 : 0;
                line.ariaSelected = String(this.isChosen(row));
                line.addEventListener("click", () => this.press(line));
            }
            this.body.append(line);
        }
    }

    scrolled() {
        if (this.box.scrollTop + 2 * this.box.clientHeight > this.box.scrollHeight)
            this.reach(this.body.rows.length + ROWS_AT_ONCE);
    }

    /** @param {HTMLTableRowElement} line */
    press(line) {
        this.focus(line.sectionRowIndex);
        this.choose?.(this.listed[line.sectionRowIndex]);
    }

    /** @param {number} wanted */
    focus(wanted) {
        const place = Math.max(0, Math.min(wanted, this.listed.length - 1));
        this.reach(place + 1);
        for (const line of this.body.rows) line.tabIndex = -1;
        this.body.rows[place]?.setAttribute("tabindex", "0");
        this.body.rows[place]?.focus();
    }

    rowKeys() {
        /** @param {KeyboardEvent} event */
        const line = (event) => /** @type {HTMLTableRowElement} */ (event.target);
        /** @type {(step: number) => (event: KeyboardEvent) => void} */
        const move = (step) => (event) => this.focus(line(event).sectionRowIndex + step);
        return keys({
            ArrowDown: move(1),
            ArrowUp: move(-1),
            PageDown: move(8),
            PageUp: move(-8),
            Home: move(-Infinity),
            End: move(Infinity),
            Enter: (event) => this.press(line(event)),
            " ": (event) => this.press(line(event)),
        });
    }

    /** @param {(row: Row) => boolean} isChosen */
    mark(isChosen) {
        this.isChosen = isChosen;
        [...this.body.rows].forEach(
            (line, place) => (line.ariaSelected = String(isChosen(this.listed[place]))),
        );
    }
}
