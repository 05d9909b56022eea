// SPDX-License-Identifier: GPL-2.0-or-later
// All that the page knows of the chosen function.
"use strict";

const LISTED_CALLS = 12;

/**
 * @param {string} id
 * @param {string} title
 * @param {Node[]} content without which there is no part
 */
function panelPart(id, title, content) {
	return content.length ? element("div", { id }, element("h3", {}, title), ...content) : "";
}

/**
 * @param {Figure} figure
 * @param {number} event
 */
function panelFigure(figure, event) {
	const { text } = eventCell(figure, event, store.selected.totals[event], false);
	const lines = describeEvents(figure, event, store.selected.totals[event]);
	const amount = figure.estimate ? `${formatAmount(figure.estimate, event)} ${formatMargin(figure)}` : "";

	return withTip(element("td", { "aria-label": lines.join(", ") },
		element("b", {}, amount ? `${text}%` : text), " ", element("span", { class: "note" }, amount)),
	[report.events[event].name, ...lines]);
}

/** @param {number} fn */
function panelFigures(fn) {
	const { figures, inclusive } = store.selected;
	const kinds = report.hasStacks ? [figures, inclusive] : [figures];
	const headings = ["Event", "Own", "With callees"].slice(0, kinds.length + 1);
	const rows = eventLabels.map((label, event) =>
		element("tr", { class: event === store.view.event ? "chosen" : "" },
			element("th", { scope: "row" }, label),
			...kinds.map(kind => panelFigure(kind.get(fn, event), event))));

	return element("table", {},
		element("tr", {}, ...headings.map(text => element("th", { scope: "col" }, text))), ...rows);
}

/**
 * @param {number} events
 * @param {number} share
 * @param {HTMLElement} label
 */
function shareFields(events, share, label) {
	return [
		element("b", {}, `${formatPercent(share)}%`),
		element("span", { class: "note" }, formatAmount(events, store.view.event)),
		label,
	];
}

/** @param {Call[]} calls */
function panelCalls(calls) {
	const rest = calls.length - LISTED_CALLS;
	const listed = calls.slice(0, LISTED_CALLS).map(({ fn, events, samples }) => withTip(
		actionButton({ class: "entry" }, () => store.update({ chosen: fn }),
			...shareFields(events, store.selected.share(events, store.view.event), functionLabel(fn))),
		[functionNames[fn].name, functionNames[fn].image, `a sum of ${plural(samples, "sample")}`]));

	return rest > 0 ? [...listed, element("p", { class: "note" }, `and ${formatCount(rest)} more`)] : listed;
}

/** @param {number} fn */
function panelLines(fn) {
	const { event } = store.view;

	return store.selected.lines(fn, event).map(({ place, figure }) => withTip(
		element("div", { class: "entry", tabindex: 0 }, ...shareFields(figure.estimate,
			partOf(figure.estimate, eventTotals[event]), keepingEnd("symbol", baseName(place)))),
		[place, ...describeEvents(figure, event, eventTotals[event])]));
}

function closePanel() {
	store.update({ chosen: null });
}

/** @param {number} fn */
function panelContent(fn) {
	const { selected, view: { event } } = store, topdown = selected.topdown(fn), label = eventLabels[event];
	const name = element("code", { id: "panel-name" }, functionNames[fn].name);

	return [
		element("div", { class: "heading" }, element("h2", {}, functionLabel(fn)),
			copyButton(name, "Copy the name"), actionButton({}, closePanel, "Close")),
		name,
		element("p", { class: "note" }, functionNames[fn].image),
		panelPart("callers", `Callers, by ${label}`, panelCalls(selected.callers(fn, event))),
		panelPart("callees", `Callees, by ${label}`, panelCalls(selected.callees(fn, event))),
		panelPart("lines", `Hottest lines in the whole run, by ${label}`, panelLines(fn)),
		panelPart("panel-topdown", "Top-down", topdown ? topdownTree(topdown) : []),
		panelPart("panel-figures", selected.whole ? "Events" : "Events in the selection", [panelFigures(fn)]),
	];
}

/** The focus follows the chosen function into the panel, and goes back when that closes. */
function showPanel() {
	const panel = byId("panel");
	let opener = document.body;

	onKeys(panel, { Escape: closePanel });
	store.subscribe(["chosen", "event", "selection"], ({ chosen }) => {
		const resizes = panel.hidden !== (chosen === null);

		panel.hidden = chosen === null;
		panel.replaceChildren(...chosen === null ? [] : panelContent(chosen));
		// It takes its room from the charts, as a narrower window would.
		if (resizes)
			dispatchEvent(new Event("resize"));
	});
	store.subscribe(["chosen"], ({ chosen }) => {
		if (document.activeElement !== document.body && document.activeElement !== panel)
			opener = /** @type {HTMLElement} */ (document.activeElement);
		panel.scrollTop = 0;
		(chosen === null ? opener : panel).focus({ preventScroll: true });
	});
}
