// SPDX-License-Identifier: GPL-2.0-or-later
// The tables of functions and of phases, as the view has them.
"use strict";

/** @param {number[]} rows of functions, to put in order of the largest share that each surely has */
function hottestFirst(rows) {
	const { selected } = store, peaks = new Float64Array(functionNames.length);

	selected.totals.forEach((total, event) => {
		const least = selected.leastOwn(event);

		for (let i = 0; i < rows.length; i++)
			peaks[rows[i]] = Math.max(peaks[rows[i]], partOf(least[rows[i]], total) || 0);
	});
	return [...rows].sort((a, b) => peaks[b] - peaks[a]);
}

/** @param {View} view */
function functionColumns({ event, mode }) {
	const { selected } = store, counts = mode === "counts";
	const columns = figureColumns(selected, selected.totals, counts);
	const inclusive = {
		...eventColumn(selected.inclusive, event, selected.totals[event], counts),
		key: "inclusive",
		name: `${report.events[event].name}, with callees`,
		heading: "with callees",
		event: undefined,
		width: NUMBER_WIDTH,
	};

	return report.hasStacks ? [inclusive, ...columns] : columns;
}

/** @param {View} view */
function countMatches({ search, event }) {
	const { selected } = store, matches = matcherOf(search);
	const passes = (/** @type {number} */ fn) => matches(functionNames[fn]);
	const all = selected.rows.filter(row => row !== UNATTRIBUTED_ROW);

	if (!search.trim())
		return plural(all.length, "function");

	const share = formatPercent(selected.share(selected.matching(event, passes), event));

	return `${formatCount(all.filter(passes).length)} of ${plural(all.length, "function")}, ` +
		`in ${share}% of ${eventLabels[event]}`;
}

function showFunctions() {
	const table = new HeatTable(byId("function-table"), "Function", functionNames, {
		label: functionLabel,
		sort: sort => store.update({ sort }),
		chooseEvent: event => store.update({ event }),
		chooseRow: chosen => store.update({ chosen }),
	});
	/** @type {number[]} */
	let order = [];

	store.subscribe(["selection"], () => order = hottestFirst(store.selected.rows));
	store.subscribe(["selection", "search", "sort"], () => table.rewind());
	store.subscribe(["selection", "event", "search", "sort", "mode"], view => {
		const matches = matcherOf(view.search);

		table.arrange(order.filter(fn => matches(functionNames[fn])), functionColumns(view), view.sort,
			view.event);
		byId("matches").textContent = countMatches(view);
	});
	store.subscribe(["event"], () => table.revealEvent());
	store.subscribe(["chosen"], ({ chosen }) => table.markChosen(chosen));
	byId("hottest").addEventListener("click", () => {
		store.update({ sort: `-${eventKey(store.view.event)}` });
		table.rewind();
		table.revealEvent();
	});
}

function showPhases() {
	const { rows } = report.phases, figures = unpackRows(report.phases);
	const table = new HeatTable(byId("phase-table"), "Phase", rows.map(({ name }) => ({ name, image: "" })), {
		label: phase => keepingEnd("symbol", rows[phase].name),
		sort: phaseSort => store.update({ phaseSort }),
		chooseEvent: event => store.update({ event }),
		chooseRow: row =>
			store.select({ phase: rows[row].name === store.view.selection.phase ? null : rows[row].name }),
	});

	byId("phases").hidden = byId("phases-link").hidden = false;
	store.subscribe(["event", "phaseSort", "mode"], ({ event, phaseSort, mode }) => {
		const columns = [...durationColumns(rows), ...figureColumns(figures, eventTotals, mode === "counts")];

		table.arrange([...rows.keys()], columns, phaseSort, event);
	});
	store.subscribe(["selection"], ({ selection }) => table.markChosen(narrowingOf(selection).phase));
}

function showTables() {
	showFunctions();
	if (report.phases.rows.length)
		showPhases();
	byId("counts").addEventListener("click", () =>
		store.update({ mode: store.view.mode === "counts" ? "shares" : "counts" }));
	store.subscribe(["mode"], ({ mode }) => {
		byId("counts").ariaPressed = String(mode === "counts");
		byId("cell-meaning").textContent =
			mode === "counts" ? "events, or a clock's time; coloured by share" : "percent of the event";
	});
}
