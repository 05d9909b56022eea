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
	return { text, heat, style: figure.approximate ? "approximate" : "" };
}

/**
 * @param {number} events
 * @param {Figure} total
 */
function partOf(events, total) {
	return total.estimate > 0 ? events / total.estimate : 0;
}

/**
 * @param {Figure} figure
 * @param {number} event
 * @param {Figure} total
 * @param {boolean} counts
 * @returns {Cell}
 */
function eventCell(figure, event, total, counts) {
	const share = partOf(figure.estimate, total);

	if (figure.estimate === 0)
		return { text: total.estimate > 0 && !total.samples ? "?" : "·", style: "empty" };

	const text = counts ? formatAmount(figure.estimate, event) : formatPercent(share);

	// The root keeps a share of a few percent visible.
	return figureCell(figure, text, Math.sqrt(Math.min(share, 1)));
}

/**
 * @param {Figure} figure
 * @param {number} event
 * @param {Figure} total
 */
function describeEvents(figure, event, total) {
	const share = formatPercent(partOf(figure.estimate, total)), format = fullFormatOf(event);
	const bound = figure.approximate ? "" : `; 95% interval 0 to ${format(figure.high, Math.ceil)}`;
	const lines = figure.estimate === 0 && !figure.exact
		? [`no samples${bound}`]
		: describeFigure(figure, format, ` (${share}%)`);

	return [...lines, ...report.events[event].warnings];
}

/** @param {number} event */
function eventKey(event) {
	return `event:${report.events[event].name}`;
}

/**
 * @param {Figures} figures
 * @param {number} event
 * @param {Figure} total
 * @param {boolean} counts instead of shares
 * @returns {Column}
 */
function eventColumn(figures, event, total, counts) {
	return {
		key: eventKey(event),
		name: report.events[event].name,
		heading: eventLabels[event],
		warnings: report.events[event].warnings,
		event,
		width: counts ? NUMBER_WIDTH : SHARE_WIDTH,
		value: row => figures.get(row, event).estimate,
		cell: row => eventCell(figures.get(row, event), event, total, counts),
		describe: row => describeEvents(figures.get(row, event), event, total),
	};
}

/**
 * @param {{figures: Figures, metrics: Figures}} rows
 * @param {Figure[]} totals
 * @param {boolean} counts instead of shares
 * @returns {Column[]}
 */
function figureColumns({ figures, metrics }, totals, counts) {
	const ofEvents = totals.map((total, event) => eventColumn(figures, event, total, counts));

	return ofEvents.concat(report.metrics.map(({ name, warnings }, metric) => ({
		key: `metric:${name}`,
		name,
		heading: metricLabels[metric],
		warnings,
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
			key: name,
			name: name.replace("_", " "),
			warnings: [],
			width: NUMBER_WIDTH,
			value,
			cell: row => ({ text: show(row, isTime ? ns => formatDuration(ns / 1e9) : formatCompact) }),
			describe: row => [show(row, number => formatCount(number) + (isTime ? " ns" : ""))],
		});
	});

	return columns.filter(column => phases.some((_, row) => column.value(row)));
}
