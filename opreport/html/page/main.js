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
new FlameGraph(byId("frames"));
showChoosers();
