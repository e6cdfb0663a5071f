// Figures, worded as in the text report.
"use strict";

const MIB = 2 ** 20;

/** @param {number} value */
function number(value, decimals = 0) {
  return value.toLocaleString("en-US", { maximumFractionDigits: decimals });
}

/** @param {number} value */
function bytes(value) {
  const [unit, name] = value < 1024 ? [1, "B"] : value < MIB ? [1024, "KiB"] : [MIB, "MiB"];
  return `${number(value / unit, value / unit < 10 ? 1 : 0)} ${name}`;
}

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 600) return `${number(seconds, seconds < 1 ? 4 : 3)} s`;
  return seconds < 7200 ? `${number(seconds / 60, 1)} min` : `${number(seconds / 3600, 2)} h`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  const ending = count === 1 ? "" : /(ch|s)$/.test(noun) ? "es" : "s";
  return `${number(count)} ${noun}${ending}`;
}

/** @param {number} part @param {number} whole */
function share(part, whole) {
  return `${number(whole ? (100 * part) / whole : 0, 1)}%`;
}
