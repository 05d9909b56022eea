// SPDX-License-Identifier: GPL-2.0-or-later
// The head of the page, and the totals of events and metrics.
"use strict";

/** @param {string} text */
function alertOf(text) {
	return element("p", { class: "alert" }, element("b", {}, "Warning: "), text);
}

/** @param {ReportSession} session */
function sessionItem({ name, commands, damaged }) {
	return element("li", {}, element("b", {}, name), damaged ? element("em", {}, " (damaged)") : "", ": ",
		element("code", {}, commands.join("; ")));
}

function showHeader() {
	const alerts = report.warnings.map(alertOf);

	document.title = `${report.command} · opmux`;
	byId("command").textContent = report.command;
	byId("facts").append(...report.facts.map(fact => element("span", {}, fact)));
	if (report.sessions.length > 1 || report.sessions.some(({ commands }) => commands.length > 1))
		byId("sessions").append(...report.sessions.map(sessionItem));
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

/** The events' warnings, each once. */
const footnotes = [...new Set(report.events.flatMap(event => event.warnings))];

/**
 * @param {string} label
 * @param {string[]} warnings
 * @param {Figure} figure
 * @param {(estimate: number) => string} format
 */
function totalFields(label, warnings, figure, format) {
	const known = !Number.isNaN(figure.estimate);
	const marks = footnotes.map((text, i) => warnings.includes(text) ? `[${i + 1}]` : "").join("");

	return [
		element("span", { class: "label" }, label),
		element("span", { class: "marks" }, marks),
		element("span", { class: "estimate" }, known ? format(figure.estimate) : "n/a"),
		known && !figure.approximate ? intervalBar(figure) : element("span", {}),
		element("span", { class: "margin" }, known ? formatMargin(figure) : ""),
	];
}

/**
 * @param {Figure} figure
 * @param {number} event
 */
function eventTotal(figure, event) {
	const { name, share, warnings } = report.events[event];
	const lines = [
		name,
		...describeFigure(figure, fullFormatOf(event)),
		`counted ${formatPercent(share)}% of the time`,
		...warnings,
	];
	const radio = element("input",
		{ type: "radio", name: "event", autocomplete: "off", "aria-label": lines.join(", ") });
	const fields = totalFields(eventLabels[event], warnings, figure, amount => formatAmount(amount, event));

	radio.addEventListener("change", () => store.update({ event }));
	return withTip(element("label", { class: "total" }, radio, ...fields), lines);
}

/**
 * @param {Figure} figure
 * @param {number} metric
 */
function metricTotal(figure, metric) {
	const { name, expression, warnings } = report.metrics[metric];
	const fields = totalFields(metricLabels[metric], warnings, figure, formatCompact);

	return withTip(element("div", { class: "total", tabindex: 0 }, ...fields),
		[name, expression, ...describeFigure(figure, formatReal), ...warnings]);
}

function showSummary() {
	store.subscribe(["selection"], () => {
		byId("events-title").textContent = store.selected.whole ? "Events" : "Events in the selection";
		byId("event-list").replaceChildren(...store.selected.totals.map(eventTotal));
		byId("metric-list").replaceChildren(...store.selected.totalMetrics.map(metricTotal));
	});
	store.subscribe(["selection", "event"], ({ event }) =>
		byId("event-list").querySelectorAll("input")[event].checked = true);
	byId("metrics").hidden = !report.metrics.length;
	byId("event-warnings").append(
		...footnotes.map((text, i) => element("p", {}, element("b", {}, `[${i + 1}] `), text)),
		...report.notes.map(text => element("p", {}, text)));
}
