// SPDX-License-Identifier: GPL-2.0-or-later
// One event's tree of frames: from its stacks, or else by image and function.
"use strict";

/**
 * @param {Frame | null} parent
 * @param {RowName} name
 * @param {number} events
 * @param {string[]} details
 */
function addFrame(parent, { name, image }, events, details = []) {
	/** @type {Frame} */
	const frame = { name, image, events, details, parent, children: [] };

	if (parent)
		parent.children.push(frame);
	return frame;
}

/**
 * @param {Frame} root
 * @param {Packed} packed by functions.c
 */
function addStacks(root, packed) {
	const path = [root];

	for (const source = new Unpacker(packed); !source.done;) {
		const depth = source.integer(), name = functionNames[source.integer()];
		const events = source.integer(), own = source.integer(), samples = source.integer();

		if (depth)
			path[depth] = addFrame(path[depth - 1], name, events,
				[`${formatCount(own)} in itself`, `from ${plural(samples, "sample")}`]);
		else
			root.events = events;
	}
}

/**
 * @param {Frame} root
 * @param {number} event
 */
function addImages(root, event) {
	/** @type {Map<number, Frame>} */
	const images = new Map();

	for (let row = 0; row < UNATTRIBUTED_ROW; row++) {
		const figure = functions.figures.get(row, event), { image } = functionNames[row];

		if (!figure.estimate)
			continue;

		const key = report.names[row][1];
		const parent = images.get(key) || addFrame(root, { name: baseName(image), image }, 0);

		images.set(key, parent);
		addFrame(parent, functionNames[row], figure.estimate,
			describeFigure(figure, formatCount).slice(1));
		parent.events += figure.estimate;
		root.events += figure.estimate;
	}
}

/** @param {number} event */
function flameTree(event) {
	const root = addFrame(null, { name: `all ${report.events[event].name}`, image: "" }, 0);
	const rest = functions.figures.get(UNATTRIBUTED_ROW, event);

	if (report.flames)
		addStacks(root, report.flames[event].frames);
	else
		addImages(root, event);
	if (rest.estimate > 0) {
		addFrame(root, functionNames[UNATTRIBUTED_ROW], rest.estimate,
			["counted, but accounted for by no sample"]);
		root.events += rest.estimate;
	}
	return root;
}

/** @param {number} event */
function flameNote(event) {
	const { estimate } = eventTotals[event];

	if (!estimate)
		return `This event ${estimate === 0 ? "was never seen" : "was not measured"}.`;
	if (!report.flames)
		return "No call stacks were recorded, so this shows images and their functions. " +
			"Record with opcontrol --callgraph=DEPTH to see callers.";

	const { omitted } = report.flames[event];

	return "Callers are above their callees. Widths are estimates from samples, without intervals." +
		(omitted ? ` To keep the page small, it leaves out the ${plural(omitted, "narrowest frame")}; ` +
			"their callers keep their full widths." : "");
}
