// SPDX-License-Identifier: GPL-2.0-or-later
// How this report's events and functions are labelled, and their amounts written.
"use strict";

/** In characters. */
const LABEL_ROOM = 28, WHOLE_NAME_ROOM = 40;

const eventLabels = distinctLabels(report.events.map(({ name }) => shortName(name)), LABEL_ROOM);
const metricLabels = distinctLabels(report.metrics.map(({ name }) => name), LABEL_ROOM);

/** Each function's scope and own name. Those that would read alike, such as overloads, are numbered. */
function labelFunctions() {
	/** @type {Map<string, number>} */
	const seen = new Map();

	return functionNames.map(({ name, image }) => {
		if (name.length <= WHOLE_NAME_ROOM && !name.includes("::"))
			return ["", name];

		const [scope, own] = splitName(name), key = `${image} ${scope}${own}`;
		const nth = (seen.get(key) || 0) + 1;

		seen.set(key, nth);
		return [scope, nth > 1 ? `${own} #${nth}` : own];
	});
}

const functionLabels = labelFunctions();

/** @param {number} fn */
function functionLabel(fn) {
	const [scope, own] = functionLabels[fn];

	return scope || own.endsWith(")") ? twoParts("symbol scoped", [scope, own]) : keepingEnd("symbol", own);
}

/**
 * In few characters.
 * @param {number} amount
 * @param {number} event
 */
function formatAmount(amount, event) {
	return report.events[event].clock ? formatDuration(amount / 1e9) : formatCompact(amount);
}

/**
 * @param {number} event
 * @returns {(amount: number, round: (value: number) => number) => string} for amounts in full
 */
function fullFormatOf(event) {
	return report.events[event].clock ? formatSeconds : formatCount;
}
