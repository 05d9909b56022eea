// SPDX-License-Identifier: GPL-2.0-or-later
// Builds the parts of the page. From then on, each follows the store.
"use strict";

followTheme();
showBar();
showHeader();
showSummary();
store.subscribe(["selection"], drawTopdown);
store.subscribe(["selection"], drawBanner);
showPanel();
showTables();
new Timeline(byId("tracks"));

const flameGraph = new FlameGraph(byId("frames"));

store.subscribe(["event", "search"], ({ event, search }) => {
	byId("flame-title").textContent = `Flame graph of ${report.events[event].name}`;
	flameGraph.query = search.trim().toLowerCase();
	flameGraph.show(event);
});
addEventListener("resize", () => flameGraph.draw());
