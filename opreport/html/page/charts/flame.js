// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph of the chosen event and the selection: its colours, words and buttons.
"use strict";

/** @type {Partial<Record<FrameKind, string>>} */
const FRAME_KINDS = {
	process: "process",
	user: "user code",
	kernel: "kernel code",
	inlined: "inlined",
	cut: "stack cut short",
	unattributed: "counted, but not sampled",
};

/**
 * A function drops its scope where that would hide its own name.
 * @param {StackFrame} frame
 * @param {number} room
 */
function frameLabel({ name, image, fn }, room) {
	// Code without a name is told apart by its image.
	if (image && /^\((unknown|no symbols)\)$/.test(name))
		return `${baseName(image)} ${name}`;

	const [scope, own] = functionLabels[fn] ?? ["", name];

	return scope.length + own.length > room ? own : scope + own;
}

/**
 * Much the same for all of an image, and a little different for each function. Kernel code is cool.
 * @param {StackFrame} frame
 */
function hueOf({ name, image, kind }) {
	const hash = (/** @type {string} */ text) =>
		[...text].reduce((sum, letter) => (31 * sum + letter.charCodeAt(0)) % 9973, 0);

	return (kind === "kernel" ? 180 : 8 + hash(image) % 4 * 11) + hash(name) % 10;
}

/**
 * Shares are of the root, since the samples of a short time need not add up to its count.
 * @param {StackFrame} frame
 */
function describeFrame(frame) {
	const { name, image, kind, events, own, samples, fn } = frame;
	const { event, inverted } = store.view, format = fullFormatOf(event);
	const amount = `${format(events, Math.round)} (${formatPercent(events / lineageOf(frame)[0].events)}%)`;

	if (kind === "root")
		return [name, ...describeFigure(store.selected.totals[event], format)];
	if (kind === "unattributed")
		return [name, amount, "counted, but accounted for by no sample"];
	return [
		briefName(name),
		image,
		amount,
		fn >= 0 && !inverted ? `${format(own, Math.round)} in itself` : "",
		`from ${plural(samples, "sample")}`,
		FRAME_KINDS[kind] || "",
	];
}

/** Each function's name, numbered if others have it too. */
const zoomNames = (() => {
	/** @type {Map<string, number>} */
	const seen = new Map();

	return functionNames.map(({ name }) => {
		const nth = (seen.get(name) || 0) + 1;

		seen.set(name, nth);
		return nth > 1 ? `${name} #${nth}` : name;
	});
})();

/**
 * What stands for it in the URL, whatever the event or the selection.
 * @param {StackFrame} frame
 */
function zoomName({ name, image, fn }) {
	return zoomNames[fn] ?? (image || name);
}

/**
 * As far as this tree has the path.
 * @param {StackFrame} root
 * @param {string[]} names
 */
function frameAt(root, names) {
	let frame = root;

	for (const name of names) {
		const child = frame.children.find(other => zoomName(other) === name);

		if (!child)
			break;
		frame = child;
	}
	return frame;
}

/** @param {StackFrame} frame */
function zoomPathOf(frame) {
	return lineageOf(frame).slice(1).map(zoomName);
}

/** @param {StackFrame} frame */
function isFunction({ fn, kind }) {
	return fn >= 0 && kind !== "cut" && kind !== "unattributed";
}

/** @param {StackFrame} frame */
function openFrame(frame) {
	if (isFunction(frame))
		store.update({ chosen: frame.fn });
}

/** @returns {(fn: number) => boolean} whether the search finds it, which is asked once for each */
function searchTest() {
	const { search } = store.view, matcher = matcherOf(search);
	const found = search.trim() ? functionNames.map(matcher) : [];

	return fn => Boolean(found[fn]);
}

class FlameGraph {
	/** @param {HTMLElement} root */
	constructor(root) {
		const { event, inverted } = store.view;

		this.tree = store.selected.tree(event, inverted);
		/** What that tree is of. */
		this.source = [event, inverted, store.view.selection];
		this.found = searchTest();
		/** @type {FlameView<StackFrame>} */
		this.graph = new FlameView(root, {
			label: frameLabel,
			paint: (frame, node) => this.paint(frame, node),
			describe: describeFrame,
			zoom: frame => this.zoom(frame),
			choose: openFrame,
		}, this.tree);
		byId("unzoom").addEventListener("click", () => {
			store.update({ zoom: [] });
			root.focus();
		});
		byId("open-frame").addEventListener("click", () => openFrame(this.graph.zoomed));
		byId("invert").addEventListener("click",
			() => store.update({ inverted: !store.view.inverted, zoom: [] }));
		store.subscribe(["event", "selection", "inverted", "zoom", "search"], view => this.show(view));
		store.subscribe(["chosen"], () => this.graph.nodes.forEach((node, frame) => this.paint(frame, node)));
		// Opening the panel changes the width too.
		new ResizeObserver(() => root.clientWidth === this.graph.pixels ||
			requestAnimationFrame(() => this.show(store.view))).observe(root);
	}

	/**
	 * Asking for the same frame again opens its function.
	 * @param {StackFrame} frame
	 */
	zoom(frame) {
		if (isSame(zoomPathOf(frame), store.view.zoom))
			openFrame(frame);
		else
			store.update({ zoom: zoomPathOf(frame) });
	}

	/**
	 * @param {StackFrame} frame
	 * @param {HTMLElement} node
	 */
	paint(frame, node) {
		node.dataset.kind = frame.kind;
		node.classList.toggle("match", this.found(frame.fn));
		node.classList.toggle("opened", frame.fn === store.view.chosen);
		node.style.setProperty("--hue", String(hueOf(frame)));
	}

	/** @param {View} view */
	show({ event, inverted, selection, zoom }) {
		if (!isSame(this.source, [event, inverted, selection]))
			this.tree = store.selected.tree(event, inverted);
		this.source = [event, inverted, selection];
		this.found = searchTest();
		this.graph.show(frameAt(this.tree, zoom));
		byId("flame-title").textContent = `Flame graph of ${report.events[event].name}`;
		byId("invert").setAttribute("aria-pressed", String(inverted));
		byId("unzoom").toggleAttribute("disabled", !zoom.length);
		byId("open-frame").toggleAttribute("disabled", !isFunction(this.graph.zoomed));
		byId("flame-matches").textContent = this.matchesNote();
		byId("flame-note").textContent = this.note();
		this.drawLegend();
	}

	/** It lists only what is drawn. */
	drawLegend() {
		const drawn = new Set([...this.graph.nodes.keys()].map(frame => String(frame.kind)));

		byId("flame-legend").replaceChildren(...Object.entries(FRAME_KINDS)
			.filter(([kind]) => drawn.has(kind))
			.map(([kind, meaning]) =>
				element("span", {}, element("span", { class: "swatch", "data-kind": kind }), meaning)));
	}

	matchesNote() {
		const { event, search } = store.view, { selected } = store;

		if (!search.trim())
			return "Click zooms, and a second click opens the function.";

		const share = formatPercent(selected.matching(event, this.found) / this.tree.events || 0);

		return `Matches and their callees: ${share}% of ${selected.whole ? "all" : "the selection"}`;
	}

	note() {
		const { event, inverted, zoom } = store.view, { estimate } = store.selected.totals[event];
		const order = inverted ? "Functions are above their callers." : "Callers are above their callees.";

		if (!this.tree.events && store.selected.whole)
			return `This event ${estimate === 0 ? "was never seen" : "was not measured"}.`;
		if (!this.tree.events)
			return "The selection has no samples of this event.";
		return [
			zoomPathOf(this.graph.zoomed).length < zoom.length
				? "The frame that was zoomed into has no samples here, so this is the nearest that has." : "",
			report.hasStacks ? order : "No call stacks were recorded, so this shows images and their " +
				"functions. Record with opcontrol --callgraph=DEPTH to see callers.",
			"Widths are estimates from samples, without intervals.",
			this.graph.hides ? `Frames narrower than ${NARROWEST_FRAME} pixels are not drawn.` : "",
		].join(" ").trim();
	}
}
