// SPDX-License-Identifier: GPL-2.0-or-later
// What a search finds, in the table and in the flame graph alike.
"use strict";

/**
 * Every word must be in the name or in the image's file name. Only a word with a slash is looked for
 * in the image's directories too, which the page does not show.
 * @param {string} search
 * @returns {(row: RowName) => boolean} true of all, if there are no words
 */
function matcherOf(search) {
	const words = search.toLowerCase().split(/\s+/).filter(Boolean);

	return ({ name, image }) => words.every(word =>
		`${name} ${word.includes("/") ? image : baseName(image)}`.toLowerCase().includes(word));
}
