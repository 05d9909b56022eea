// SPDX-License-Identifier: GPL-2.0-or-later
// What the heat tables show of events, metrics and durations.
"use strict";

const SHARE_WIDTH = 32, NUMBER_WIDTH = 58;

/**
 * @param {Figure} figure
 * @param {string} text
 * @param {number} heat
 * @returns {Cell}
 */
function figureCell(figure, text, heat = 0) {
	if (Number.isNaN(figure.estimate))
		return { text: "n/a", style: "empty" };
	if (!figure.estimate && figure.low !== figure.high)
		return { text: "~0", style: "empty" };
	if (figure.uncertain)
		return { text: /^[<>]/.test(text) ? text : `~${text}`, heat, style: "uncertain" };
	return { text, heat };
}

/**
 * @param {string} name
 * @param {string[]} warnings
 */
function headingOf(name, warnings) {
	return (warnings.length ? "⚠ " : "") + shortName(name);
}

/** @param {number} event */
function isOnlyCounted(event) {
	return eventTotals[event].estimate > 0 && !eventTotals[event].samples;
}

/**
 * @param {Figure} figure
 * @param {number} event
 * @param {boolean} counts
 * @returns {Cell}
 */
function eventCell(figure, event, counts) {
	const share = shareOf(figure.estimate, event);

	if (figure.estimate === 0)
		return { text: isOnlyCounted(event) ? "?" : "·", style: "empty" };

	const text = counts ? formatCompact(figure.estimate) : formatPercent(share);

	// The root keeps a share of a few percent visible.
	return figureCell(figure, text, Math.sqrt(Math.min(share, 1)));
}

/**
 * @param {Figure} figure
 * @param {number} event
 */
function describeEvents(figure, event) {
	const share = formatPercent(shareOf(figure.estimate, event));
	const lines = figure.estimate === 0 && !figure.exact
		? [`no samples; 95% interval 0 to ${formatCount(figure.high)}`]
		: describeFigure(figure, formatCount, ` (${share}%)`);

	return [...lines, ...report.events[event].warnings];
}

/**
 * @param {{figures: Matrix, metrics: Matrix}} rows
 * @param {boolean} counts instead of shares
 * @returns {Column[]}
 */
function figureColumns({ figures, metrics }, counts) {
	/** @type {Column[]} */
	const ofEvents = report.events.map(({ name, warnings }, event) => ({
		name,
		heading: headingOf(name, warnings),
		event,
		width: counts ? NUMBER_WIDTH : SHARE_WIDTH,
		value: row => figures.get(row, event).estimate,
		cell: row => eventCell(figures.get(row, event), event, counts),
		describe: row => describeEvents(figures.get(row, event), event),
	}));

	return ofEvents.concat(report.metrics.map(({ name, warnings }, metric) => ({
		name,
		heading: headingOf(name, warnings),
		width: NUMBER_WIDTH,
		value: row => metrics.get(row, metric).estimate,
		cell(row) {
			const figure = metrics.get(row, metric);

			return figureCell(figure, formatCompact(figure.estimate));
		},
		describe: row => [...describeFigure(metrics.get(row, metric), formatReal), ...warnings],
	})));
}

/**
 * @param {ReportPhase[]} phases
 * @returns {Column[]} those that say something
 */
function durationColumns(phases) {
	const columns = phases[0].numbers.map(([name, , isTime], index) => {
		const value = (/** @type {number} */ row) => {
			const number = phases[row].numbers[index][1];

			return number === null ? NaN : number;
		};
		const show = (/** @type {number} */ row, /** @type {typeof formatCount} */ format) =>
			Number.isNaN(value(row)) ? "n/a" : format(value(row));

		return /** @type {Column} */ ({
			name: name.replace("_", " "),
			width: NUMBER_WIDTH,
			value,
			cell: row => ({ text: show(row, isTime ? ns => formatDuration(ns / 1e9) : formatCompact) }),
			describe: row => [show(row, number => formatCount(number) + (isTime ? " ns" : ""))],
		});
	});

	return columns.filter(column => phases.some((_, row) => column.value(row)));
}

/** The rows of the functions, by the largest share of any event that each surely has. */
function hottestFirst() {
	const peaks = Array.from({ length: report.functions.count }, (_, row) => eventTotals.reduce(
		(peak, total, event) => Math.max(peak, shareOf(functions.figures.get(row, event).low, event)),
		0));

	return [...peaks.keys()].sort((a, b) => peaks[b] - peaks[a]);
}
