// Numbers for people to read, rounded as the terminal's are.

const grouped = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 21 });

/**
 * Three digits, in the largest of the units that leaves one before the point.
 * @param {number} amount
 * @param {number} step
 * @param {string[]} units
 */
function scaled(amount, step, units) {
    let value = Math.abs(Number(amount));
    let unit = 0;
    for (; unit + 1 < units.length && value >= 999.5; unit++) value /= step;
    const decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return `${amount < 0 ? "-" : ""}${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} ns */
export function showTime(ns) {
    return scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {number} bytes */
export function showBytes(bytes) {
    return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/** @param {number | bigint} number */
export function showNumber(number) {
    const whole = typeof number === "bigint" || Number.isSafeInteger(number);
    return whole ? grouped.format(number) : String(Number(Number(number).toPrecision(6)));
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function showShare(part, whole) {
    return Number.isFinite(part / whole) ? `${(100 * (part / whole)).toFixed(1)}%` : "–";
}

/**
 * @param {number} amount
 * @param {string} unit
 */
export function showAmount(amount, unit) {
    if (unit === "ns") return showTime(amount);
    return unit === "bytes" ? showBytes(amount) : `${showNumber(amount)} ${unit}`.trim();
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function showCounted(count, noun) {
    return `${showNumber(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}
