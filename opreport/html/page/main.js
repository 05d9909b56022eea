// SPDX-License-Identifier: GPL-2.0-or-later
// Builds the parts of the page, and ties them to the chosen event, the search and the theme.
"use strict";

function makePhaseTable() {
	const names = report.phases.rows.map(({ name }) => ({ name, image: "" }));

	byId("phases").hidden = byId("phases-link").hidden = false;
	return new HeatTable(byId("phase-table"), "Phase", names, [...names.keys()], chooseEvent);
}

/** @param {boolean} counts instead of shares */
function showColumns(counts) {
	byId("counts").ariaPressed = String(counts);
	functionTable.arrange({ columns: figureColumns(functions, counts) });
	if (phaseTable)
		phaseTable.arrange({
			columns: durationColumns(report.phases.rows)
				.concat(figureColumns(unpackRows(report.phases), counts)),
		});
}

/** @param {number} event */
function chooseEvent(event) {
	eventMenu.selectedIndex = event;
	byId("event-list").querySelectorAll("input")[event].checked = true;
	byId("flame-title").textContent = `Flame graph of ${report.events[event].name}`;
	tables.forEach(table => table.choose(event));
	flameGraph.show(event);
	store.update({ event }, true);
}

function search() {
	const query = searchBox.value.trim().toLowerCase();

	functionTable.arrange({ query });
	flameGraph.query = query;
	flameGraph.draw();
	countFunctions();
}

function countFunctions() {
	const found = functionTable.rows.filter(row => row !== UNATTRIBUTED_ROW).length;

	byId("matches").textContent =
		(functionTable.query ? `${formatCount(found)} of ` : "") + plural(UNATTRIBUTED_ROW, "function");
}

function listen() {
	for (const chooser of [eventMenu, byId("event-list")])
		chooser.addEventListener("change", ({ target }) =>
			chooseEvent(Number(/** @type {HTMLInputElement} */ (target).value)));
	searchBox.addEventListener("input", search);
	byId("hottest").addEventListener("click", () => functionTable.arrange({ sorting: null }));
	byId("counts").addEventListener("click", () => showColumns(byId("counts").ariaPressed !== "true"));
	addEventListener("wheel", hideTip, { passive: true });
	addEventListener("resize", () => {
		tables.forEach(table => table.drawRows());
		flameGraph.draw();
	});
	addEventListener("keydown", event => {
		if (event.key === "Escape")
			hideTip();
		if (event.key === "/" && event.target !== searchBox) {
			event.preventDefault();
			searchBox.focus();
		}
	});
}

const eventMenu = /** @type {HTMLSelectElement} */ (byId("event"));
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const functionTable =
	new HeatTable(byId("function-table"), "Function", functionNames, hottestFirst(), chooseEvent);
const phaseTable = report.phases.rows.length ? makePhaseTable() : null;
const tables = phaseTable ? [functionTable, phaseTable] : [functionTable];
const flameGraph = new FlameGraph(byId("frames"));

new Timeline(byId("tracks"));

followTheme();
showHeader();
showSummary();
eventMenu.replaceChildren(...report.events.map(({ name }, value) => element("option", { value }, name)));
showColumns(false);
store.subscribe(["event"], ({ event }) => chooseEvent(event));
countFunctions();
listen();
