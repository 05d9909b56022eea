// SPDX-License-Identifier: GPL-2.0-or-later
// Tables of differences, in the words that C chose.
"use strict";

/** Each one's class and heading. */
const CHANGE_COLUMNS = [["", "Event, function"], ["", "Before"], ["", "After"], ["amount", "Change"],
	["percent", "%"], ["interval", "Interval"], ["drawn", "Less | more"], ["verdict", "Verdict"]];
const VERDICT_SIGNS = new Map([["increase", "▲ "], ["decrease", "▼ "]]);

/** @param {Difference} row */
function signOf(row) {
	return VERDICT_SIGNS.get(row.verdict) || "";
}

/** @param {Difference} row */
function describeChange({ verdict, words: [before, after, , percent, interval] }) {
	return `${verdict}: from ${before} to ${after}, ${percent} (${interval})`;
}

/**
 * The interval of the change in events, around no change.
 * @param {Difference} row
 * @param {number} reach from there to either edge
 */
function drawInterval({ change: { low, high } }, reach) {
	const bar = element("span", {}), place = (/** @type {number} */ at) => 50 + 50 * at / reach;

	if (low === null || high === null || !reach)
		return "";
	bar.style.left = `${place(low)}%`;
	bar.style.right = `${100 - place(high)}%`;
	return element("div", { class: "span", "aria-hidden": "true" }, bar);
}

/**
 * Shows the event, or the function in it, in the flame graph.
 * @param {Difference} row
 * @param {number} event
 */
function nameButton(row, event) {
	const button = actionButton({}, () => showInFlameGraph(event, row),
		row.symbol === null ? keepingEnd("", row.event) : twoParts("", splitName(row.symbol)),
		element("span", { class: "where clipped" }, row.image || ""));

	return withTip(button, [row.symbol || row.event, row.image || "", describeChange(row)]);
}

/**
 * @param {Difference} row
 * @param {number} event
 * @param {number} reach
 */
function changeRow(row, event, reach) {
	const verdict = signOf(row) + (row.regression ? "regression" : row.verdict);
	const cells = [nameButton(row, event), ...row.words, drawInterval(row, reach), verdict];
	const kind = row.symbol === null ? "whole" : "part";

	return element("tr", { class: isFinding(row) ? `${kind} ${row.verdict}` : kind },
		...cells.map((cell, i) => element(i ? "td" : "th", { class: CHANGE_COLUMNS[i][0] }, cell)));
}

/**
 * An event's rows share a scale, and its total leads them whatever its own verdict.
 * @param {number} event
 * @param {Difference[]} rows
 */
function changeGroup(event, rows) {
	const shown = [...new Set([comparison.events[event].rows[0], ...rows])];
	const reach = shown.reduce(
		(most, { change }) => Math.max(most, -(change.low || 0), change.high || 0), 0);

	return element("tbody", {}, ...shown.map(row => changeRow(row, event, reach)));
}

/**
 * @param {HTMLElement} root
 * @param {(row: Difference, event: number) => boolean} belongs
 * @param {string} search
 */
function showChanges(root, belongs, search) {
	const headings = CHANGE_COLUMNS.map(([kind, text]) => element("th", { class: kind }, text));
	const groups = comparison.events.flatMap(({ rows }, event) => {
		const kept = rows.filter(row => belongs(row, event) && isSought(row, search));

		return kept.length ? [changeGroup(event, kept)] : [];
	});

	root.replaceChildren(groups.length
		? element("table", {}, element("thead", {}, element("tr", {}, ...headings)), ...groups)
		: element("p", {}, search ? "None that matches the search." : "None."));
}
