// SPDX-License-Identifier: GPL-2.0-or-later
// Menus that narrow the page to one phase, process or thread.
"use strict";

const MENU_ROOM = 48;

/**
 * @template {"phase" | "process" | "thread"} K
 * @param {K} part
 * @param {string} all
 * @param {Map<ViewSelection[K], string>} choices with their labels
 * @param {Partial<ViewSelection>} also what choosing lets go of
 */
function addChooser(part, all, choices, also = {}) {
	const values = [null, ...choices.keys()];
	const menu = /** @type {HTMLSelectElement} */ (element("select",
		{ id: `choose-${part}`, "aria-label": `Selected ${part}`, autocomplete: "off" }));

	for (const label of [all, ...distinctLabels([...choices.values()], MENU_ROOM)])
		menu.append(element("option", {}, label));
	menu.addEventListener("change", () => store.select({ ...also, [part]: values[menu.selectedIndex] }));
	store.subscribe(["selection"], ({ selection }) => {
		menu.selectedIndex = Math.max(0, values.indexOf(selection[part]));
		menu.classList.toggle("narrowed", menu.selectedIndex > 0);
	});
	byId("choosers").append(menu);
}

const processLabels = report.processes.map(({ name, pid }) => `${name} (${pid})`);
const threadLabels = report.threads.map(({ name, tid }) => `${name} (${tid})`);

/** A menu is left out where there is nothing to choose between. */
function showChoosers() {
	const phases = report.phases.rows.map(({ name }) => name);

	if (phases.length)
		addChooser("phase", "All phases", new Map(phases.map(name => [name, name])));
	if (processLabels.length > 1)
		addChooser("process", "All processes", new Map(processLabels.entries()), { thread: null });
	if (threadLabels.length > processLabels.length)
		addChooser("thread", "All threads", new Map(threadLabels.entries()), { process: null });
}
