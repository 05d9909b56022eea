// SPDX-License-Identifier: GPL-2.0-or-later
// Draws any tree as a flame graph, and moves about in it. It knows nothing of the report.
"use strict";

const FRAME_HEIGHT = 20, NARROWEST_FRAME = 2, NARROWEST_LABEL = 4, PIXELS_PER_LETTER = 7;

/**
 * The frames from the root down to this one.
 * @template {Drawable<T>} T
 * @param {T} frame
 */
function lineageOf(frame) {
	const lineage = [];

	for (let at = /** @type {T | null} */ (frame); at; at = at.parent)
		lineage.push(at);
	return lineage.reverse();
}

/** @template {Drawable<T>} T */
class FlameView {
	/**
	 * @param {HTMLElement} root with the class "frames"
	 * @param {FlameStyle<T>} style
	 * @param {T} tree
	 */
	constructor(root, style, tree) {
		this.root = fill(root, { role: "tree", tabindex: 0 }, []);
		this.style = style;
		this.zoomed = this.active = tree;
		this.pixels = 0;
		/** Whether some frame was too narrow to draw. */
		this.hides = false;
		/** @type {Map<T, HTMLElement>} */
		this.nodes = new Map();
		hideTipOnLeaving(root);
		onKeys(root, {
			ArrowUp: () => this.move(this.active.parent),
			ArrowDown: () => this.move(this.active.children.find(frame => this.nodes.has(frame))),
			ArrowLeft: () => this.move(this.neighbour(-1)),
			ArrowRight: () => this.move(this.neighbour(1)),
			Enter: () => style.zoom(this.active),
			" ": () => (style.choose || style.zoom)(this.active),
			Escape: () => style.zoom(lineageOf(this.zoomed)[0]),
		});
	}

	/** @param {T} zoomed takes the whole width, under its callers */
	show(zoomed) {
		if (zoomed !== this.zoomed)
			this.zoomed = this.active = zoomed;
		this.draw();
	}

	/** @param {number} step along the active frame's row */
	neighbour(step) {
		const level = (/** @type {T} */ frame) => this.nodeOf(frame).getAttribute("aria-level");
		const row = [...this.nodes.keys()].filter(frame => level(frame) === level(this.active));

		return row[row.indexOf(this.active) + step];
	}

	/** @param {T} frame */
	nodeOf(frame) {
		return /** @type {HTMLElement} */ (this.nodes.get(frame));
	}

	/** @param {T | null | undefined} frame */
	move(frame) {
		this.activate(frame || this.active).scrollIntoView({ block: "nearest" });
		showTip(this.style.describe(this.active), this.nodeOf(this.active).getBoundingClientRect());
	}

	/** @param {T} frame */
	activate(frame) {
		const node = this.nodeOf(frame);

		this.nodes.get(this.active)?.classList.remove("active");
		this.active = frame;
		node.classList.add("active");
		node.setAttribute("aria-label", this.style.describe(frame).filter(Boolean).join(", "));
		this.root.setAttribute("aria-activedescendant", node.id);
		return node;
	}

	/**
	 * @param {T} frame
	 * @param {number} depth
	 * @param {number} left
	 * @param {number} width like that, as a part of the graph's
	 */
	place(frame, depth, left, width) {
		const room = width * this.pixels / PIXELS_PER_LETTER;
		const node = element("div", {
			id: `${this.root.id}-${this.nodes.size}`,
			class: "frame clipped",
			role: "treeitem",
			"aria-level": depth + 1,
		}, room < NARROWEST_LABEL ? "" : this.style.label(frame, room));

		this.style.paint(frame, node);
		node.style.top = `${depth * FRAME_HEIGHT}px`;
		node.style.left = `${100 * left}%`;
		node.style.width = `${100 * width}%`;
		node.addEventListener("click", () => this.style.zoom(frame));
		node.addEventListener("mousemove", ({ clientX }) => {
			const { top, bottom } = node.getBoundingClientRect();

			showTip(this.style.describe(frame), { left: clientX, top, bottom });
		});
		this.nodes.set(frame, node);
		return node;
	}

	/**
	 * @param {T} frame
	 * @param {number} depth
	 * @param {number} left
	 * @returns {number} how many rows that takes
	 */
	placeChildren(frame, depth, left) {
		let rows = depth, at = left;

		for (const child of frame.children.sort((a, b) => b.events - a.events)) {
			const width = child.events / this.zoomed.events || 0;

			if (width * this.pixels < NARROWEST_FRAME) {
				this.hides = this.hides || width > 0;
				break;
			}
			this.place(child, depth, at, width);
			rows = Math.max(rows, this.placeChildren(child, depth + 1, at));
			at += width;
		}
		return rows;
	}

	draw() {
		const lineage = lineageOf(this.zoomed);

		this.pixels = this.root.clientWidth;
		this.hides = false;
		this.nodes.clear();
		lineage.forEach((frame, depth) =>
			this.place(frame, depth, 0, 1).classList.toggle("outer", frame !== this.zoomed));
		this.root.style.height = `${this.placeChildren(this.zoomed, lineage.length, 0) * FRAME_HEIGHT}px`;
		this.root.replaceChildren(...this.nodes.values());
		this.activate(this.nodes.has(this.active) ? this.active : this.zoomed);
	}
}
