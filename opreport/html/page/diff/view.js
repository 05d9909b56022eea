// SPDX-License-Identifier: GPL-2.0-or-later
// The comparison, and the reader's view of it, of which the only copy is the URL's fragment.
"use strict";

/** @type {Comparison} */
const comparison = JSON.parse(byId("report").textContent || "");
const eventNames = comparison.events.map(({ rows }) => rows[0].event);

/** @param {Difference} row */
function isFinding({ verdict }) {
	return verdict === "increase" || verdict === "decrease";
}

/** The first with a finding in a function, or else with any stacks. */
function leadingEvent() {
	const telling = comparison.events.findIndex(({ rows }) => rows.slice(1).some(isFinding));
	const sampled = comparison.events.findIndex(({ frames }) => frames.length > 1);

	return telling < 0 ? Math.max(0, sampled) : telling;
}

/** @returns {ComparisonView} */
function currentView() {
	const parameters = new URLSearchParams(location.hash.slice(1));
	const event = eventNames.indexOf(parameters.get("event") || "");

	return {
		event: event < 0 ? leadingEvent() : event,
		search: parameters.get("search") || "",
		widths: parameters.get("widths") === "before" ? "before" : "after",
		zoom: parameters.getAll("zoom"),
	};
}

/** @param {ComparisonView} view */
function fragmentOf({ event, search, widths, zoom }) {
	const parameters = [["event", eventNames[event]], ["search", search], ["widths", widths],
		...zoom.map(key => ["zoom", key])];

	return `#${new URLSearchParams(parameters.filter(([, value]) => value))}`;
}

/**
 * @param {Partial<ComparisonView>} changes
 * @param {boolean} amends the last step, as typing does, instead of being one that Back undoes
 */
function changeView(changes, amends = false) {
	const view = currentView(), fragment = fragmentOf({ ...view, ...changes });

	if (fragment === fragmentOf(view))
		return;
	history[amends ? "replaceState" : "pushState"](null, "", fragment);
	showView();
}

/**
 * Whether a function and its image have every word of the search.
 * @param {{symbol: string | null, image: string | null}} named
 * @param {string} search
 */
function isSought({ symbol, image }, search) {
	const text = `${symbol || ""} ${image || ""}`.toLowerCase();

	return search.toLowerCase().split(/\s+/).every(word => text.includes(word));
}
