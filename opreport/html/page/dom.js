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
 * @param {string[]} lines
 * @param {{left: number, top: number, bottom: number}} anchor what it must not cover
 */
function showTip(lines, anchor) {
	const tip = byId("tip"), gap = 8;
	const { clientWidth, clientHeight } = document.documentElement;

	tip.replaceChildren(...lines.filter(Boolean).map(line => element("p", {}, line)));
	tip.hidden = false;

	const below = anchor.bottom + gap, above = anchor.top - gap - tip.offsetHeight;

	tip.style.left = `${clamp(anchor.left, gap, clientWidth - tip.offsetWidth - gap)}px`;
	tip.style.top = `${Math.max(0, below + tip.offsetHeight > clientHeight ? above : below)}px`;
}

function hideTip() {
	byId("tip").hidden = true;
}

/** @param {HTMLElement} node */
function hideTipOnLeaving(node) {
	node.addEventListener("mouseleave", hideTip);
	node.addEventListener("focusout", hideTip);
}
