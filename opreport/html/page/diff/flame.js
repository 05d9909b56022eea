// SPDX-License-Identifier: GPL-2.0-or-later
// The differential flame graph: one side's widths, in the colours of the findings that C gave.
"use strict";

const WHOLE_EVENTS = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {ComparisonView} view */
function pairedFrames({ event, widths }) {
	const { rows, frames } = comparison.events[event];
	/** @type {PairedFrame[]} */
	const path = [];

	return frames.map(([depth, name, before, after, ownBefore, ownAfter, finding]) => {
		const [symbol, image] = depth ? comparison.names[name] : [`all ${eventNames[event]}`, ""];

		path[depth] = {
			symbol,
			image,
			events: widths === "before" ? before : after,
			sides: [before, after],
			own: [ownBefore, ownAfter],
			finding: finding ? rows[finding] : null,
			parent: depth ? path[depth - 1] : null,
			children: [],
		};
		path[depth].parent?.children.push(path[depth]);
		return path[depth];
	});
}

/** @param {PairedFrame} frame */
function keyOfFrame({ symbol, image }) {
	return `${symbol}@${image}`;
}

/**
 * The frame at the end of the keys, or the last on the way that this side has.
 * @param {PairedFrame} root
 * @param {string[]} keys
 */
function followKeys(root, keys) {
	let frame = root;

	for (const key of keys) {
		const child = frame.children.find(other => other.events && keyOfFrame(other) === key);

		if (!child)
			break;
		frame = child;
	}
	return frame;
}

/** @param {PairedFrame} frame */
function describePair({ symbol, image, sides, own, finding, parent }) {
	const span = (/** @type {number[]} */ events) =>
		`from ${events.map(count => WHOLE_EVENTS.format(count)).join(" to ")}`;

	if (!parent)
		return [symbol, `Sampled: ${span(sides)}`];
	return [symbol, image, `Here, with callees: ${span(sides)}`, `Here, in itself: ${span(own)}`,
		finding ? `In all stacks, ${describeChange(finding)}` : "No finding here"];
}

/** @param {PairedFrame} frame */
function labelOfPair({ symbol, image, finding }) {
	return (finding ? signOf(finding) : "") +
		(/^\((unknown|no symbols)\)$/.test(symbol) ? `${image} ${symbol}` : splitName(symbol)[1]);
}

/**
 * @param {ComparisonView} view
 * @param {PairedFrame[]} frames
 */
function flameRemarks({ event, widths }, frames) {
	const { omittedFrames } = comparison.events[event];
	const absent = frames.filter(frame => frame.finding && !frame.events).length;

	return [
		frames[0].events
			? `Widths are estimates from the samples ${widths}, without intervals.`
			: `This event has no samples ${widths}.`,
		absent ? `Coloured frames that only the other side has: ${absent}.` : "",
		frames.length > 1 && frames.every(({ parent }) => !parent?.parent)
			? "Record with opcontrol --callgraph=DEPTH to see callers."
			: "",
		omittedFrames ? `Narrow frames left out, to keep the page small: ${omittedFrames}.` : "",
	];
}

class DifferentialFlameGraph {
	/** @param {HTMLElement} root */
	constructor(root) {
		this.search = "";
		this.graph = new FlameView(root, {
			label: labelOfPair,
			describe: describePair,
			paint: (frame, node) => this.paint(frame, node),
			zoom: frame => changeView({ zoom: lineageOf(frame).slice(1).map(keyOfFrame) }),
		}, pairedFrames(currentView())[0]);
	}

	/**
	 * @param {PairedFrame} frame
	 * @param {HTMLElement} node
	 */
	paint(frame, node) {
		if (frame.finding)
			node.classList.add(frame.finding.verdict);
		if (frame.parent && this.search && isSought(frame, this.search))
			node.classList.add("sought");
	}

	/** @param {ComparisonView} view */
	show(view) {
		const frames = pairedFrames(view), zoomed = followKeys(frames[0], view.zoom);

		this.search = view.search.trim();
		this.graph.show(zoomed);
		byId("flame-title").textContent = `Flame graph of ${eventNames[view.event]}`;
		byId("unzoom").toggleAttribute("disabled", !zoomed.parent);
		byId("flame-note").textContent = [...flameRemarks(view, frames),
			this.graph.hides ? "Zoom in for the frames that are too narrow to draw." : ""].join(" ");
	}
}

/**
 * Zooms to the stack in which the function's own events changed most, on a side that has it.
 * @param {number} event
 * @param {Difference} row
 */
function showInFlameGraph(event, { symbol, image }) {
	const moved = (/** @type {PairedFrame} */ { own }) => Math.abs(own[1] - own[0]);
	const [frame] = pairedFrames({ ...currentView(), event })
		.filter(other => other.symbol === symbol && other.image === image)
		.sort((a, b) => moved(b) - moved(a));

	changeView({
		event,
		widths: frame && !frame.sides[1] ? "before" : "after",
		zoom: frame ? lineageOf(frame).slice(1).map(keyOfFrame) : [],
	});
	byId("frames").focus({ preventScroll: true });
	byId("flame").scrollIntoView({ block: "nearest" });
}
