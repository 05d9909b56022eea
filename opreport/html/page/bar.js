// SPDX-License-Identifier: GPL-2.0-or-later
// The top bar: links to the sections, the search, and the chosen event.
"use strict";

function showSearchBox() {
	const box = /** @type {HTMLInputElement} */ (byId("search"));

	// A whole search is one step for Back.
	box.addEventListener("input", () => store.update({ search: box.value }, Boolean(store.view.search)));
	store.subscribe(["search"], ({ search }) => box.value = search);
	addEventListener("keydown", event => {
		if (event.key === "/" && event.target !== box) {
			event.preventDefault();
			box.focus({ preventScroll: true });
		}
	});
}

function showEventMenu() {
	const menu = /** @type {HTMLSelectElement} */ (byId("event"));
	const labels = distinctLabels(report.events.map(({ name }) => name), 2 * LABEL_ROOM);

	// Or the browser would restore a choice of its own on Back.
	menu.autocomplete = "off";
	menu.replaceChildren(...labels.map(label => element("option", {}, label)));
	menu.addEventListener("change", () => store.update({ event: menu.selectedIndex }));
	store.subscribe(["event"], ({ event }) => menu.selectedIndex = event);
}

function showBar() {
	// The fragment holds the view, so a link may not replace it.
	for (const link of byId("sections").querySelectorAll("a"))
		link.addEventListener("click", event => {
			const section = byId(link.hash.slice(1));

			event.preventDefault();
			section.tabIndex = -1;
			section.focus({ preventScroll: true });
			section.scrollIntoView();
		});
	showSearchBox();
	showEventMenu();
}
