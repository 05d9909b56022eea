// SPDX-License-Identifier: GPL-2.0-or-later
// The head of the page, and the totals of events and metrics.
"use strict";

/** @param {string} text */
function alertOf(text) {
	return element("p", { class: "alert" }, element("b", {}, "Warning: "), text);
}

function showHeader() {
	const alerts = report.warnings.map(alertOf);

	document.title = `${report.command} · opmux`;
	byId("command").textContent = report.command;
	byId("facts").append(...report.facts.map(fact => element("span", {}, fact)));
	// The first warning of an incomplete recording says so.
	if (!report.complete)
		alerts[0].classList.add("grave");
	byId("alerts").append(...alerts);
}

/** The part of an estimate that each half of its bar has room for. */
const BAR_REACH = 0.25;

/** @param {Figure} figure */
function intervalBar(figure) {
	const { estimate, low, high } = figure;
	const bar = element("span", { class: figure.uncertain ? "uncertain" : "" });
	const inset = (/** @type {number} */ reach) =>
		`${50 - 50 * Math.min(1, reach && reach / Math.abs(estimate) / BAR_REACH)}%`;

	bar.style.left = inset(estimate - low);
	bar.style.right = inset(high - estimate);
	return element("span", { class: "range", "aria-hidden": "true" }, bar);
}

/**
 * @param {ReportEvent | ReportMetric} subject
 * @param {Figure} figure
 * @param {string[]} footnotes
 */
function totalFields({ name, warnings }, figure, footnotes) {
	const known = !Number.isNaN(figure.estimate);
	const marks = footnotes.map((text, i) => warnings.includes(text) ? `[${i + 1}]` : "").join("");

	return [
		element("span", { class: "clipped" }, shortName(name)),
		element("span", { class: "marks" }, marks),
		element("span", { class: "estimate" }, known ? formatCompact(figure.estimate) : "n/a"),
		known ? intervalBar(figure) : element("span", {}),
		element("span", { class: "margin" }, known ? formatMargin(figure) : ""),
	];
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

/**
 * @param {number} index
 * @param {string[]} footnotes
 */
function eventTotal(index, footnotes) {
	const event = report.events[index], figure = eventTotals[index];
	const lines = [
		event.name,
		...describeFigure(figure, formatCount),
		`counted ${formatPercent(event.share)}% of the time`,
		...event.warnings,
	];
	const label = lines.join(", ");
	const radio = element("input", { type: "radio", name: "event", value: index, "aria-label": label });

	return withTip(
		element("label", { class: "total" }, radio, ...totalFields(event, figure, footnotes)), lines);
}

/**
 * @param {number} index
 * @param {string[]} footnotes
 */
function metricTotal(index, footnotes) {
	const metric = report.metrics[index], figure = totals.metrics.get(0, index);

	return withTip(
		element("div", { class: "total", tabindex: 0 }, ...totalFields(metric, figure, footnotes)),
		[metric.name, metric.expression, ...describeFigure(figure, formatReal), ...metric.warnings]);
}

function showSummary() {
	const footnotes = [...new Set(report.events.flatMap(event => event.warnings))];

	byId("event-list").append(...report.events.map((_, i) => eventTotal(i, footnotes)));
	byId("metric-list").append(...report.metrics.map((_, i) => metricTotal(i, footnotes)));
	byId("metrics").hidden = !report.metrics.length;
	byId("event-warnings").append(
		...footnotes.map((text, i) => element("p", {}, element("b", {}, `[${i + 1}] `), text)),
		...report.notes.map(text => element("p", {}, text)));
}
