// Building the page. Text is only ever added as text nodes, so no name from the program can become markup.
"use strict";

/** @typedef {Node | string | null | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {Child[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  return fill(element, ...children);
}

/** @template {Element} Parent @param {Parent} parent @param {Child[]} children */
function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== null && child !== false));
  return parent;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} className @param {() => void} onclick @param {Child[]} children */
function button(className, onclick, ...children) {
  return Object.assign(make("button", className, ...children), { onclick });
}

/** @param {string} title @param {Child[]} controls */
function heading(title, ...controls) {
  return make("div", "heading", make("h2", "", title), ...controls);
}

/**
 * A row of buttons of which one is pressed.
 * @template Value
 * @param {[string, Value][]} options @param {Value} chosen @param {(value: Value) => void} choose
 */
function choice(options, chosen, choose) {
  /** @param {Value} value */
  const mark = (value) => buttons.forEach((one, index) => (one.ariaPressed = String(options[index][1] === value)));
  const buttons = options.map(([name, value]) => button("", () => (mark(value), choose(value)), name));
  mark(chosen);
  return make("div", "choice", ...buttons);
}

/** @param {string} placeholder @param {() => void} changed */
function searchBox(placeholder, changed) {
  let timer = 0;
  const oninput = () => (clearTimeout(timer), (timer = setTimeout(changed, 120)));
  return Object.assign(make("input", ""), { type: "search", placeholder, ariaLabel: placeholder, oninput });
}

/** @param {string} colour A variable of the style sheet. */
function swatch(colour) {
  const element = make("i", "swatch");
  element.style.background = `var(${colour})`;
  return element;
}

/** @param {number} x @param {number} y @param {Child[]} children */
function showTip(x, y, ...children) {
  const tip = fill(byId("tip"), ...children);
  tip.hidden = false;
  const left = x + 16 + tip.offsetWidth < innerWidth - 16 ? x + 16 : x - 16 - tip.offsetWidth;
  tip.style.translate = `${Math.max(0, left)}px ${Math.max(0, Math.min(y + 16, innerHeight - tip.offsetHeight - 8))}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}
