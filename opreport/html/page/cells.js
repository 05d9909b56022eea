// SPDX-License-Identifier: GPL-2.0-or-later
// Adds up the cells that cells.c packed: by stack, by function, and into trees.
"use strict";

/** The one tree of all stacks. A root's subject is a process, and any other node's a function. */
const stackNodes = (() => {
	/** @type {number[]} */
	const parents = [];
	/** @type {number[]} */
	const subjects = [];
	/** @type {number[]} The function that each one's own samples are credited to. */
	const owners = [];

	for (const source = new Unpacker(report.cells.nodes); !source.done;) {
		const parent = source.integer() - 1, subject = source.integer();
		const passesOn = parent >= 0 && !report.cells.creditsInlined &&
			report.names[subject][2] === "inlined";

		parents.push(parent);
		subjects.push(subject);
		owners.push(passesOn ? owners[parent] : subject);
	}
	return { parents, subjects, owners };
})();

/**
 * @template T
 * @param {(index: number) => T} make
 * @returns {(index: number) => T} which makes each only once
 */
function remembered(make) {
	/** @type {T[]} */
	const made = [];

	return index => made[index] ?? (made[index] = make(index));
}

/** @typedef {{node: number, events: number, samples: number}} StackSum */
/** @typedef {{events: Float64Array, samples: Float64Array}} FunctionSums */

/** @typedef {(context: number, bin: number) => boolean} CellFilter */

/**
 * @param {number} event
 * @param {CellFilter} keeps
 * @param {(node: number, events: number, samples: number) => void} visit in the order of nodes
 */
function visitCells(event, keeps, visit) {
	const source = new Unpacker(report.cells.events[event]);

	for (let node = 0; !source.done;) {
		node += source.integer();

		const kept = keeps(source.integer(), source.integer());
		const samples = source.integer(), events = source.integer();

		if (kept)
			visit(node, events, samples);
	}
}

/**
 * @param {number} event
 * @param {CellFilter} keeps
 */
function sumStacks(event, keeps) {
	/** @type {StackSum[]} */
	const stacks = [];

	visitCells(event, keeps, (node, events, samples) => {
		if (!stacks.length || stacks[stacks.length - 1].node !== node)
			stacks.push({ node, events: 0, samples: 0 });
		stacks[stacks.length - 1].events += events;
		stacks[stacks.length - 1].samples += samples;
	});
	return stacks;
}

/**
 * Every selection needs this of every event, so it makes no object for a stack.
 * @param {number} event
 * @param {CellFilter} keeps
 * @param {Uint8Array} sampled gets a 1 for each node that has a sample
 */
function sumOwners(event, keeps, sampled) {
	const { length } = report.names, { owners } = stackNodes;
	const sums = { events: new Float64Array(length), samples: new Float64Array(length) };
	const all = { events: 0, samples: 0 };

	visitCells(event, keeps, (node, events, samples) => {
		sampled[node] = 1;
		sums.events[owners[node]] += events;
		sums.samples[owners[node]] += samples;
		all.events += events;
		all.samples += samples;
	});
	return { ...sums, all };
}

/**
 * Its functions, the innermost first.
 * @param {number} node
 */
function functionsAt(node) {
	const found = [];

	for (let at = node; stackNodes.parents[at] >= 0; at = stackNodes.parents[at])
		found.push(stackNodes.subjects[at]);
	return found;
}

/** @param {number} node */
function processAt(node) {
	let at = node;

	while (stackNodes.parents[at] >= 0)
		at = stackNodes.parents[at];
	return stackNodes.subjects[at];
}

/**
 * A stack counts once for a function, however often it is credited.
 * @param {StackSum[]} stacks
 * @param {(node: number) => number[]} credited
 * @returns {FunctionSums}
 */
function sumFunctions(stacks, credited) {
	const { length } = report.names;
	const events = new Float64Array(length), samples = new Float64Array(length);
	const lastNode = new Int32Array(length).fill(-1);

	for (const stack of stacks) {
		for (const fn of credited(stack.node)) {
			if (lastNode[fn] === stack.node)
				continue;
			lastNode[fn] = stack.node;
			events[fn] += stack.events;
			samples[fn] += stack.samples;
		}
	}
	return { events, samples };
}

/**
 * @param {StackSum[]} stacks
 * @param {number} fn
 * @param {1 | -1} step outwards to its callers, or inwards to its callees
 * @returns {Call[]}
 */
function sumCalls(stacks, fn, step) {
	const { events, samples } = sumFunctions(stacks, node =>
		functionsAt(node).filter((_, i, path) => path[i - step] === fn));

	return [...samples.keys()].filter(other => samples[other])
		.map(other => ({ fn: other, events: events[other], samples: samples[other] }))
		.sort((a, b) => b.events - a.events);
}

/** @typedef {Pick<StackFrame, "name" | "image" | "kind" | "fn" | "key">} FrameName */

/** @type {(fn: number) => FrameName} */
const functionFrame = remembered(fn =>
	({ ...functionNames[fn], kind: report.names[fn][2], fn, key: `f${fn}` }));

/** @type {(index: number) => FrameName} */
const processFrame = remembered(index => {
	const { name, pid } = report.processes[index];

	return { name: `${name} (${pid})`, image: "", kind: "process", fn: -1, key: `p${index}` };
});

/** @type {(index: number) => FrameName} */
const imageFrame = remembered(index => {
	const image = report.images[index];

	return { name: baseName(image), image, kind: "image", fn: -1, key: `i${index}` };
});

/**
 * The innermost first.
 * @param {number} node
 */
function framesAt(node) {
	const frames = functionsAt(node).map(functionFrame);

	if (!report.hasStacks)
		frames.push(imageFrame(report.names[stackNodes.owners[node]][1]));
	frames.push(processFrame(processAt(node)));
	return frames;
}

/**
 * @param {FrameName} name
 * @param {StackFrame | null} parent
 */
function newFrame({ name, image, kind, fn, key }, parent) {
	/** @type {StackFrame} */
	const frame = { name, image, kind, fn, key, events: 0, samples: 0, own: 0, parent, children: [] };

	parent?.children.push(frame);
	return frame;
}

/**
 * @param {StackSum[]} stacks
 * @param {string} name of the root
 * @param {boolean} inverted
 */
function growTree(stacks, name, inverted) {
	const root = newFrame({ name, image: "", kind: "root", fn: -1, key: "" }, null);
	/** @type {Map<StackFrame, Map<FrameName, StackFrame>>} */
	const index = new Map();

	for (const { node, events, samples } of stacks) {
		const path = inverted ? framesAt(node) : framesAt(node).reverse();
		let frame = root;

		root.events += events;
		root.samples += samples;
		path.forEach((step, depth) => {
			const children = index.get(frame) ?? new Map();
			const child = children.get(step) ?? newFrame(step, frame);

			index.set(frame, children.set(step, child));
			frame = child;
			frame.events += events;
			frame.samples += samples;
			if (depth === (inverted ? 0 : path.length - 1))
				frame.own += events;
		});
	}
	return root;
}
