// SPDX-License-Identifier: GPL-2.0-or-later
// Draws a tree of frames, from the one that is zoomed into.
"use strict";

/**
 * Code without a name is told apart by its image.
 * @param {RowName} frame
 */
function labelOf({ name, image }) {
	return /^\((unknown|no symbols)\)$/.test(name) ? `${baseName(image)} ${name}` : name;
}

/**
 * A warm hue: much the same for all of an image, and a little different for each function.
 * @param {RowName} frame
 */
function hueOf({ name, image }) {
	const hash = (/** @type {string} */ text) =>
		[...text].reduce((sum, letter) => (31 * sum + letter.charCodeAt(0)) % 9973, 0);

	return 8 + hash(image) % 4 * 11 + hash(name) % 10;
}

class FlameGraph {
	/** @param {HTMLElement} root */
	constructor(root) {
		this.root = root;
		this.event = this.pixels = 0;
		this.query = "";
		this.tree = this.zoomed = this.active = addFrame(null, { name: "", image: "" }, 0);
		/** @type {Map<Frame, HTMLElement>} */
		this.nodes = new Map();
		hideTipOnLeaving(root);
		byId("unzoom").addEventListener("click", () => {
			this.zoom(this.tree);
			root.focus();
		});
		onKeys(root, {
			ArrowUp: () => this.move(this.active.parent),
			ArrowDown: () => this.move(this.active.children.find(frame => this.nodes.has(frame))),
			ArrowLeft: () => this.move(this.neighbour(-1)),
			ArrowRight: () => this.move(this.neighbour(1)),
			Enter: () => this.zoom(this.active),
			" ": () => this.zoom(this.active),
			Escape: () => this.zoom(this.tree),
		});
	}

	/** @param {number} event */
	show(event) {
		this.event = event;
		this.tree = flameTree(event);
		this.zoom(this.tree);
	}

	/** @param {Frame} frame */
	zoom(frame) {
		this.zoomed = this.active = frame;
		byId("unzoom").toggleAttribute("disabled", frame === this.tree);
		this.draw();
	}

	/** @param {number} step along the active frame's row */
	neighbour(step) {
		const level = this.nodeOf(this.active).ariaLevel;
		const row = [...this.nodes.keys()].filter(frame => this.nodeOf(frame).ariaLevel === level);

		return row[row.indexOf(this.active) + step];
	}

	/** @param {Frame} frame */
	nodeOf(frame) {
		return /** @type {HTMLElement} */ (this.nodes.get(frame));
	}

	/** @param {Frame | null | undefined} frame */
	move(frame) {
		this.nodeOf(this.active).classList.remove("active");
		this.active = frame || this.active;
		this.markActive().scrollIntoView({ block: "nearest" });
		showTip(this.describe(this.active), this.nodeOf(this.active).getBoundingClientRect());
	}

	markActive() {
		const node = this.nodeOf(this.active);

		node.classList.add("active");
		node.ariaLabel = this.describe(this.active).join(", ");
		this.root.setAttribute("aria-activedescendant", node.id);
		return node;
	}

	/** @param {Frame} frame */
	describe(frame) {
		const share = formatPercent(shareOf(frame.events, this.event));

		if (!frame.parent)
			return [frame.name, ...describeFigure(eventTotals[this.event], formatCount)];
		return [frame.name, frame.image, `${formatCount(frame.events)} (${share}%)`, ...frame.details];
	}

	/**
	 * @param {Frame} frame
	 * @param {number} depth
	 * @param {number} left
	 * @param {number} width like that, as a part of the graph's
	 */
	place(frame, depth, left, width) {
		const node = element("div", {
			id: `frame-${this.nodes.size}`,
			class: frame.image ? "frame clipped" : "frame clipped plain",
			role: "treeitem",
			"aria-level": depth + 1,
		}, width * this.pixels < NARROWEST_LABEL ? "" : labelOf(frame));

		node.classList.toggle("match", Boolean(this.query) && matches(frame, this.query));
		node.style.setProperty("--hue", String(hueOf(frame)));
		node.style.top = `${depth * FRAME_HEIGHT}px`;
		node.style.left = `${100 * left}%`;
		node.style.width = `${100 * width}%`;
		node.addEventListener("click", () => this.zoom(frame));
		node.addEventListener("mousemove", ({ clientX }) => {
			const { top, bottom } = node.getBoundingClientRect();

			showTip(this.describe(frame), { left: clientX, top, bottom });
		});
		this.nodes.set(frame, node);
		return node;
	}

	/**
	 * @param {Frame} frame
	 * @param {number} depth
	 * @param {number} left
	 * @returns {number} how many rows that takes
	 */
	placeCallees(frame, depth, left) {
		let rows = depth, at = left;

		for (const child of frame.children.sort((a, b) => b.events - a.events)) {
			const width = child.events / this.zoomed.events;

			if (width * this.pixels < NARROWEST_FRAME)
				break;
			this.place(child, depth, at, width);
			rows = Math.max(rows, this.placeCallees(child, depth + 1, at));
			at += width;
		}
		return rows;
	}

	draw() {
		const path = [this.zoomed];

		this.pixels = this.root.clientWidth;
		while (path[0].parent)
			path.unshift(path[0].parent);
		this.nodes.clear();
		path.forEach((frame, depth) =>
			this.place(frame, depth, 0, 1).classList.toggle("outer", frame !== this.zoomed));

		const rows = this.placeCallees(this.zoomed, path.length, 0);

		this.root.style.height = `${rows * FRAME_HEIGHT}px`;
		this.root.replaceChildren(...this.nodes.values());
		if (!this.nodes.has(this.active))
			this.active = this.zoomed;
		this.markActive();

		const hides = [...this.nodes.keys()].some(frame => !path.slice(0, -1).includes(frame) &&
			frame.children.some(child => !this.nodes.has(child)));

		byId("flame-note").textContent = flameNote(this.event) +
			(hides ? ` Frames narrower than ${NARROWEST_FRAME} pixels are not drawn.` : "");
	}
}
