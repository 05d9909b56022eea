// SPDX-License-Identifier: GPL-2.0-or-later
// The tracks of events: their rates over time, with intervals.
"use strict";

const binFigures = new Matrix(report.timeline.figures, report.events.length, "figure");

/**
 * @param {number} bin
 * @param {number} event
 * @returns {Figure}
 */
function rateOf(bin, event) {
	const figure = binFigures.get(bin, event), seconds = report.timeline.bins[bin][2] || NaN;
	const { estimate, low, high } = figure;

	return { ...figure, estimate: estimate / seconds, low: low / seconds, high: high / seconds };
}

/**
 * Steps, with gaps where nothing was measured. One wide interval may not flatten the rest.
 * @param {number} event
 */
function plotRates(event) {
	const { bins } = report.timeline, rates = bins.map((_, bin) => rateOf(bin, event));
	const peak = Math.max(0, ...rates.map(rate => rate.estimate || 0));
	const highest = Math.max(0, ...rates.map(rate => rate.high || 0));
	const top = toDigits(Math.min(1.02 * highest, 1.5 * peak || Infinity), 2, Math.ceil) || 1;
	const y = (/** @type {number} */ rate) => TRACK_SIDE * (1 - Math.min(rate / top, 1) || 0);
	let band = "", line = "", reached = NaN;

	rates.forEach(({ estimate, low, high }, bin) => {
		const [left, right] = [bins[bin][0], bins[bin][1]].map(time => TRACK_SIDE * alongAxis(time));

		if (Number.isNaN(estimate))
			return;
		band += `M${left} ${y(low)}H${right}V${y(high)}H${left}z`;
		line += `${left === reached ? "L" : "M"}${left} ${y(estimate)}H${right}`;
		reached = right;
	});
	return {
		top,
		shapes: [shape("path", { class: "band", d: band }), shape("path", { class: "rate", d: line })],
	};
}

/**
 * @param {number} event
 * @param {number} bin
 */
function describeRate(event, bin) {
	const [start, end, , patchy] = report.timeline.bins[bin], phases = phasesDuring(start, end);
	const format = report.events[event].clock ? formatSeconds : formatReal;

	return [
		report.events[event].name,
		formatStretch([start, end]),
		...describeFigure(rateOf(bin, event), format, " a second"),
		patchy.includes(event) ? "some CPU or run did not count it in this stretch" : "",
		phases.length ? `phases: ${phases.join(", ")}` : "",
	];
}

/**
 * The chosen event's.
 * @param {string[]} labels of all events
 * @returns {Track}
 */
function largeTrack(labels) {
	const node = element("div", {});

	store.subscribe(["event"], ({ event }) => {
		const { top, shapes } = plotRates(event);
		const scale = [`${formatAmount(top, event)}/s`, labels[event], "0"].map(
			text => element("span", { class: "clipped" }, text));

		node.replaceChildren(trackNode("large", element("span", {}, ...scale), ...shapes));
	});
	return { node, describe: bin => describeRate(store.view.event, bin) };
}

/**
 * @param {string} label
 * @param {number} event
 * @returns {Track}
 */
function smallTrack(label, event) {
	const node = trackNode("event", element("span", { class: "clipped" }, label), ...plotRates(event).shapes);

	store.subscribe(["event"], view => node.classList.toggle("chosen", view.event === event));
	return { node, describe: bin => describeRate(event, bin), choose: () => store.update({ event }) };
}
