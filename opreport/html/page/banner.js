// SPDX-License-Identifier: GPL-2.0-or-later
// Says what is selected, whether its figures are approximate, and how to get the exact ones.
"use strict";

/** @returns {[keyof Narrowing, string][]} */
function selectionParts() {
	const { phase, process, thread } = narrowingOf(store.view.selection), { time } = store.selected;
	/** @type {[keyof Narrowing, string][]} */
	const parts = [];

	if (time)
		parts.push(["time", time.map(seconds => `${Number(seconds.toFixed(6))} s`).join(" to ")]);
	if (phase !== null)
		parts.push(["phase", `phase ${report.phases.rows[phase].name}`]);
	if (process !== null)
		parts.push(["process", `process ${report.processes[process].name} ${report.processes[process].pid}`]);
	if (thread !== null)
		parts.push(["thread", `thread ${report.threads[thread].name} ${report.threads[thread].tid}`]);
	return parts;
}

function drawBanner() {
	const { whole, exact, notes, command } = store.selected, banner = byId("banner");
	const code = element("code", { id: "exact-command" }, command);
	const chips = selectionParts().map(([part, text]) => actionButton(
		{ class: "chip", "aria-label": `Stop selecting ${text}` },
		() => store.select({ [part]: null }), keepingEnd("", text), "×"));

	banner.hidden = whole;
	banner.classList.toggle("approximate", !exact);
	banner.replaceChildren(
		element("div", {}, element("b", {}, exact ? "Selected" : "Approximate selection"), ...chips,
			actionButton({}, () => store.select(WHOLE_RUN), "Show all"),
			element("span", { class: "note" }, notes.join(" "))),
		element("div", { class: "command" },
			element("span", { class: "note" }, "Exact report:"), code, copyButton(code, "Copy the command")));
	byId("coverage").textContent = whole ? notes.join(" ") : "";
}
