// SPDX-License-Identifier: GPL-2.0-or-later
// Short labels for long names, which keep what tells the names apart.
"use strict";

/** What has brackets that open nothing, such as an operator or Go's (*Type).; or else one character. */
const NAME_TOKENS =
	/\boperator ?(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?)|\(anonymous namespace\)|\(\*\w+\)\.|->|[^]/g;

/**
 * A function's name without what is inside its brackets: std::vector<…>::push_back(…).
 * @param {string} name
 */
function briefName(name) {
	let brief = "", depth = 0, inside = "";

	// A name that is all in brackets, such as (unknown), has nothing else.
	if (!/[<(]/.test(name) || /^\([^()]*\)$/.test(name))
		return name;
	for (const token of name.match(NAME_TOKENS) || []) {
		if (token === "<" || token === "(")
			depth++;
		if (depth)
			inside += token;
		else
			brief += token;
		if (depth && (token === ">" || token === ")") && !--depth) {
			// Rust's <Type as Trait>::method starts with its type.
			brief += inside.length > 8 && brief ? `${inside[0]}…${token}` : inside;
			inside = "";
		}
	}
	return brief + inside;
}

/**
 * A function's brief name, cut before its own: ["std::vector<…>::", "push_back(…)"].
 * @param {string} name
 */
function splitName(name) {
	const brief = briefName(name), operator = brief.search(/\boperator\b/);
	const plain = brief.slice(0, operator < 0 ? undefined : operator)
		.replace(/<[^<>]*>|\([^()]*\)|::h[0-9a-f]{16}$/g, inside => "_".repeat(inside.length));
	// Java and Go have dots, but a dot in a name without brackets is a compiler's, as in f.isra.0.
	const separator = plain.includes("::") || !brief.includes("(") ? "::" : ".";
	const end = plain.includes(separator) ? plain.lastIndexOf(separator) + separator.length : 0;

	return [brief.slice(0, end), brief.slice(end)];
}

/**
 * @param {string} text
 * @param {number} room in characters
 */
function elideMiddle(text, room) {
	const tail = Math.floor(room / 2);

	return text.length > room ? `${text.slice(0, room - tail - 1)}…${text.slice(-tail)}` : text;
}

/**
 * @param {string} a
 * @param {string} b
 */
function sharedLength(a, b) {
	let length = 0;

	while (length < a.length && a[length] === b[length])
		length++;
	return length;
}

/**
 * Labels that differ wherever the names do.
 * @param {string[]} names
 * @param {number} room in characters
 */
function distinctLabels(names, room) {
	const clashes = (/** @type {string[]} */ labels, /** @type {number} */ i) =>
		names.filter((name, other) => labels[other] === labels[i] && name !== names[i]);
	const elided = names.map(name => elideMiddle(name, room)), head = Math.floor(room / 3);
	const labels = names.map((name, i) => {
		const fork = Math.max(...clashes(elided, i).map(other => sharedLength(name, other)));
		const from = Math.max(head, fork - 3), to = from + room - head - 2;

		return fork < 0 ? elided[i] : `${name.slice(0, head)}…${name.slice(from, to)}…`;
	});

	return labels.map((label, i) => clashes(labels, i).length ? `${i + 1}: ${label}` : label);
}
