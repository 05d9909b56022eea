// SPDX-License-Identifier: GPL-2.0-or-later
// Top-down trees and their verdicts.
"use strict";

/**
 * Solid as far as the share is sure, and pale to the top of its interval.
 * @param {number} low
 * @param {number} high both in percent
 */
function shareBar(low, high) {
	const bar = element("span", { class: "share", "aria-hidden": "true" });

	bar.style.setProperty("--low", `${clamp(low, 0, 100)}%`);
	bar.style.setProperty("--high", `${clamp(high, 0, 100)}%`);
	return bar;
}

/**
 * @param {TopdownNode} node
 * @param {boolean} isBottleneck
 */
function topdownRow({ title, level, hint, unit, estimate, low, high }, isBottleneck) {
	const bottom = low === null ? -Infinity : low, top = high === null ? Infinity : high;
	const format = (/** @type {number} */ value, /** @type {typeof Math.round} */ round) =>
		hint ? formatReal(value, round) : (round(10 * value) / 10).toFixed(1);
	const interval = bottom === top ? "exact" : `${format(bottom, Math.floor)} to ${format(top, Math.ceil)}`;
	const name = element("span", { class: "clipped" }, title + (isBottleneck ? " ◀" : ""));
	const figure = estimate === null ? "n/a" : format(estimate, Math.round) + (hint ? "" : "%");

	name.style.paddingLeft = `${level - 1}em`;
	return element("div", { class: isBottleneck ? "node bottleneck" : "node" }, name,
		element("span", { class: "estimate" }, figure),
		element("span", { class: "note" }, estimate === null ? "" : interval),
		hint || estimate === null
			? element("span", { class: "note clipped" }, hint ? unit : "")
			: shareBar(bottom, top));
}

/** @param {Topdown} topdown */
function topdownTree({ verdict, nodes, bottlenecks }) {
	/** @type {HTMLElement[]} */
	const branches = [];

	for (const node of nodes) {
		if (node.level === 1 || !branches.length)
			branches.push(element("div", {}));
		branches[branches.length - 1].append(topdownRow(node, bottlenecks.includes(node.topic)));
	}

	const [finding] = verdict.split(/(?= [A-Z])/);

	return [
		element("p", { class: "verdict" }, element("b", {}, finding), verdict.slice(finding.length)),
		element("div", { class: "branches" }, ...branches),
	];
}

function drawTopdown() {
	if (!report.topdown)
		return;

	const { whole } = store.selected, own = store.selected.topdown(null);

	byId("topdown").hidden = false;
	byId("topdown-title").textContent = `Top-down, of the ${own && !whole ? "selection" : "whole run"}`;
	byId("topdown-tree").replaceChildren(...topdownTree(own || report.topdown.run));
}
