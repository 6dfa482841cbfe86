// Builds elements. Strings only ever become text nodes or attribute values, so no name can turn into markup.

/** @typedef {Node | string | false | 0 | null | undefined} Child What is falsy is left out. */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * Replaces the element's children.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
    element.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function is the listener for the event of that name.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") element.addEventListener(name, value);
        else if (value !== undefined) element.setAttribute(name, String(value));
    }
    fill(element, ...children);
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function html(tag, attributes = {}, ...children) {
    return build(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
    return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {...Child} children */
export function hint(...children) {
    return html("p", { class: "hint" }, ...children);
}

/** @param {...Child} children */
export function muted(...children) {
    return html("span", { class: "muted" }, ...children);
}

/** @param {string} text */
export function code(text) {
    return html("code", {}, text);
}

/** @param {string} colour */
export function swatch(colour) {
    return html("i", { class: "swatch", style: `background:${colour}` });
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} controls
 * @param {...Child} children
 */
export function section(id, title, controls, ...children) {
    const heading = html("header", {}, html("h2", { id: `${id}-title` }, title), ...controls);
    return html("section", { id, "aria-labelledby": `${id}-title` }, heading, ...children);
}

/**
 * @param {string} label
 * @param {(query: string) => void} changed Gets the text in lower case.
 */
export function searchBox(label, changed) {
    const box = html("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: false });
    box.addEventListener("input", () => changed(box.value.trim().toLowerCase()));
    return box;
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} changed
 */
export function checkBox(label, checked, changed) {
    const box = html("input", { type: "checkbox", change: () => changed(box.checked) });
    box.checked = checked;
    return html("label", { class: "check" }, box, label);
}

/**
 * Buttons of which one is pressed.
 * @template T
 * @param {string} label
 * @param {[T, string][]} options
 * @param {T} current
 * @param {(value: T) => void} chosen
 */
export function choice(label, options, current, chosen) {
    const buttons = options.map(([value, text], place) => {
        const click = () => {
            buttons.forEach((button, other) => button.setAttribute("aria-pressed", String(other === place)));
            chosen(value);
        };
        return html("button", { "aria-pressed": value === current, click }, text);
    });
    return html("div", { class: "choice", role: "group", "aria-label": label }, ...buttons);
}

/**
 * Handles the keys that have an action, and leaves the browser its own.
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 * @returns {(event: KeyboardEvent) => void}
 */
export function keys(actions) {
    return (event) => {
        if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        event.stopPropagation();
        actions[event.key](event);
    };
}

/**
 * A command in a box, which one click selects.
 * @param {string[]} words
 */
export function command(words) {
    const quoted = words.map((word) =>
        /^[\w./,:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`,
    );
    return html("pre", { class: "command" }, quoted.join(" "));
}
