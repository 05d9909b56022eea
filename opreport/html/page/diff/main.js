// SPDX-License-Identifier: GPL-2.0-or-later
// Fills the head of the comparison, and ties its parts to the view.
"use strict";

/**
 * @param {string} title
 * @param {Side} side
 */
function showSide(title, { name, command, runs, window }) {
	const facts = [name, command, runs > 1 ? `mean of ${runs} runs` : "", window];

	byId(title.toLowerCase()).append(element("b", {}, title),
		...facts.filter(Boolean).map(fact => element("span", {}, fact)));
}

function showHead() {
	const [before, after] = comparison.sides;
	const changed = comparison.events.filter(({ rows }) => rows.some(isFinding)).length;

	document.title = `${before.name} → ${after.name} · opmux`;
	byId("outcome").textContent = changed
		? `Findings in ${changed} of ${eventNames.length} event${eventNames.length > 1 ? "s" : ""}`
		: "No findings";
	showSide("Before", before);
	showSide("After", after);
	byId("alerts").append(...comparison.warnings.map(text => element("p", { class: "alert" }, text)));
	byId("chance").textContent = `The chance of any false finding is held to ${100 * comparison.chance}%.`;
	byId("caveat").textContent = comparison.note;
	eventMenu.replaceChildren(
		...distinctLabels(eventNames, 32).map(label => element("option", {}, label)));
}

function showView() {
	const view = currentView(), { omittedRows } = comparison.events[view.event];

	hideTip();
	eventMenu.selectedIndex = view.event;
	searchBox.value = view.search;
	for (const side of SIDES)
		byId(`widths-${side}`).setAttribute("aria-pressed", String(side === view.widths));
	showChanges(byId("findings"), isFinding, view.search);
	showChanges(byId("others"),
		(row, event) => !isFinding(row) && (row.symbol === null || event === view.event), view.search);
	byId("others-note").textContent = `Functions are listed for ${eventNames[view.event]}.` +
		(omittedRows ? ` Left out, with the smallest changes: ${omittedRows}; --format=csv has all.` : "");
	flameGraph.show(view);
}

function listen() {
	eventMenu.addEventListener("change", () => changeView({ event: eventMenu.selectedIndex }));
	searchBox.addEventListener("input", () =>
		changeView({ search: searchBox.value }, Boolean(currentView().search)));
	for (const widths of SIDES)
		byId(`widths-${widths}`).addEventListener("click", () => changeView({ widths }));
	byId("unzoom").addEventListener("click", () => {
		changeView({ zoom: [] });
		byId("frames").focus();
	});
	addEventListener("popstate", showView);
	addEventListener("resize", () => flameGraph.graph.draw());
	addEventListener("keydown", event => {
		if (event.key === "/" && event.target !== searchBox) {
			event.preventDefault();
			searchBox.focus({ preventScroll: true });
		}
	});
}

/** @type {ComparisonView["widths"][]} */
const SIDES = ["before", "after"];
const eventMenu = /** @type {HTMLSelectElement} */ (byId("event"));
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const flameGraph = new DifferentialFlameGraph(byId("frames"));

followTheme();
showHead();
showView();
listen();
