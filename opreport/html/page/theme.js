// SPDX-License-Identifier: GPL-2.0-or-later
// Light or dark: as the reader last chose, or else as the system is.
"use strict";

/**
 * @param {(storage: Storage) => string | null | void} use
 * @returns {string | null | void} nothing, where the browser denies the page its storage
 */
function withStorage(use) {
	try {
		return use(localStorage);
	} catch (denied) {
		return null;
	}
}

function followTheme() {
	const system = matchMedia("(prefers-color-scheme: dark)"), button = byId("theme");
	const key = "opmux-theme";
	let chosen = withStorage(storage => storage.getItem(key));
	const apply = () => {
		const dark = chosen ? chosen === "dark" : system.matches;

		document.documentElement.classList.toggle("dark", dark);
		button.ariaPressed = String(dark);
	};

	apply();
	system.addEventListener("change", apply);
	button.addEventListener("click", () => {
		const theme = chosen = button.ariaPressed === "true" ? "light" : "dark";

		withStorage(storage => storage.setItem(key, theme));
		apply();
	});
}
