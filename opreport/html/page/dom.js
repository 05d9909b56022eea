// SPDX-License-Identifier: GPL-2.0-or-later
// Making elements, and the tooltip. Names reach the page only as text nodes.
"use strict";

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function element(tag, attributes, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Node[]} children
 */
function shape(tag, attributes, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} T
 * @param {T} node
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function fill(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, String(value));
	node.append(...children);
	return node;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
	return Math.max(low, Math.min(value, high));
}

/**
 * Runs the action that is named after a key, unless the browser's own shortcut is meant.
 * @param {HTMLElement} node
 * @param {Record<string, () => void>} actions
 */
function onKeys(node, actions) {
	node.addEventListener("keydown", event => {
		if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey)
			return;
		event.preventDefault();
		actions[event.key]();
	});
}

/**
 * Text that loses the end of its first part when room is short, and only then that of the second.
 * @param {string} style
 * @param {string[]} parts
 */
function twoParts(style, [first, second]) {
	return element("span", { class: `${style} parts clipped` },
		element("span", { class: "clipped" }, first), element("span", { class: "clipped" }, second));
}

/**
 * Long names mostly differ at the end.
 * @param {string} style
 * @param {string} text
 */
function keepingEnd(style, text) {
	const letters = [...text], cut = letters.length > 16 ? -9 : 0;

	return twoParts(style, [letters.slice(0, cut).join(""), letters.slice(cut).join("")]);
}

/**
 * @param {Record<string, string | number>} attributes
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
function actionButton(attributes, action, ...children) {
	const node = element("button", { type: "button", ...attributes }, ...children);

	node.addEventListener("click", action);
	return node;
}

/**
 * Where the browser keeps the clipboard from the page, the text is left selected.
 * @param {HTMLElement} source
 * @param {string} label
 */
function copyButton(source, label) {
	const node = actionButton({ "aria-label": label }, () => {
		/** @type {Selection} */ (getSelection()).selectAllChildren(source);
		node.textContent = document.execCommand("copy") ? "Copied" : "Selected";
	}, "Copy");

	node.addEventListener("blur", () => node.replaceChildren("Copy"));
	return node;
}

/** The tooltip is new in this frame, so any scrolling was to bring its anchor into view. */
let tipIsNew = false;

/**
 * @param {string[]} lines
 * @param {{left: number, top: number, bottom: number}} anchor what it must not cover
 */
function showTip(lines, anchor) {
	const tip = byId("tip"), gap = 8;
	const { clientWidth, clientHeight } = document.documentElement;

	tip.replaceChildren(...lines.filter(Boolean).map(line => element("p", {}, line)));
	tip.hidden = false;
	tipIsNew = true;
	requestAnimationFrame(() => tipIsNew = false);

	const below = anchor.bottom + gap, above = anchor.top - gap - tip.offsetHeight;
	const lowest = clientHeight - tip.offsetHeight;

	tip.style.left = `${clamp(anchor.left, gap, clientWidth - tip.offsetWidth - gap)}px`;
	tip.style.top = `${clamp(below > lowest ? above : below, 0, lowest)}px`;
}

function hideTip() {
	byId("tip").hidden = true;
}

/** @param {HTMLElement} node */
function hideTipOnLeaving(node) {
	node.addEventListener("mouseleave", hideTip);
	node.addEventListener("focusout", hideTip);
}

/**
 * @param {HTMLElement} node
 * @param {string[]} lines
 */
function withTip(node, lines) {
	for (const type of ["mouseenter", "focusin"])
		node.addEventListener(type, () => showTip(lines, node.getBoundingClientRect()));
	hideTipOnLeaving(node);
	return node;
}

addEventListener("scroll", () => tipIsNew || hideTip(), { capture: true });
addEventListener("keydown", ({ key }) => key === "Escape" && hideTip());
