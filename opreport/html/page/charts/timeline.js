// SPDX-License-Identifier: GPL-2.0-or-later
// Stacks the tracks along the axis, and lets a pointer or the keys read them and select a time.
"use strict";

/** A press that moves fewer pixels is a click. */
const LEAST_DRAG = 4;
const STEPS_WITHOUT_RATES = 100;

/** Where the cursor stops: each step's start and end. */
const timeSteps = (({ start, end, bins }) => bins.length
	? bins.map(bin => [bin[0], bin[1]])
	: Array.from({ length: STEPS_WITHOUT_RATES },
		(_, i) => [i, i + 1].map(edge => start + (end - start) * edge / STEPS_WITHOUT_RATES))
)(report.timeline);

/**
 * @param {number} a a step
 * @param {number} b another, on either side
 * @returns {[number, number]}
 */
function timeBetween(a, b) {
	return [timeSteps[Math.min(a, b)][0], timeSteps[Math.max(a, b)][1]];
}

class Timeline {
	/** @param {HTMLElement} root */
	constructor(root) {
		const { bins, lanes } = report.timeline;
		const room = parseFloat(getComputedStyle(root).getPropertyValue("--labels")) / PIXELS_PER_LETTER;
		const labels = distinctLabels(report.events.map(({ name }) => shortName(name)), Math.floor(room));
		const large = bins.length ? [largeTrack(labels)] : [];
		const rest = phaseTracks(Math.floor(room) - 2)
			.concat(bins.length && labels.length > 1 ? labels.map(smallTrack) : []);

		this.root = root;
		this.selectable = bins.length > 0;
		this.tracks = [...large, ...rest];
		/** The cursor's track and step. */
		this.row = this.step = 0;
		/**
		 * The step at which the keys began to select.
		 * @type {number | null}
		 */
		this.anchor = null;
		/** @type {{x: number, track: Track | undefined, dragged: boolean} | null} */
		this.press = null;
		this.axis = element("div", {});
		this.brush = element("div", { class: "brush" });
		fill(root, { "aria-valuemin": 0, "aria-valuemax": timeSteps.length - 1, "aria-valuenow": 0 }, [
			...large.map(track => track.node),
			element("div", { class: "track axis" }, element("span", {}), this.axis),
			...rest.map(track => track.node),
			element("div", { class: "overlay" }, this.brush, element("div", { class: "cursor" })),
		]);
		root.hidden = !bins.length && !lanes.length;
		this.followPointer();
		this.followKeys();
		drawTicks(this.axis);
		addEventListener("resize", () => drawTicks(this.axis));
		store.subscribe(["selection"], ({ selection }) => {
			this.shade(store.selected.time);
			byId("timeline-note").textContent = timelineNote(selection);
		});
	}

	followPointer() {
		const { root } = this;
		const release = () => {
			this.press = null;
			this.shade(store.selected.time);
		};

		hideTipOnLeaving(root);
		root.addEventListener("pointerdown", ({ button, clientX, clientY, pointerId }) => {
			if (button)
				return;
			this.anchor = null;
			this.press = { x: clientX, track: this.tracks[this.rowAt(clientY)], dragged: false };
			root.setPointerCapture(pointerId);
		});
		root.addEventListener("pointermove", event => this.movePointer(event));
		root.addEventListener("pointercancel", release);
		root.addEventListener("pointerup", event => {
			if (this.press?.dragged)
				store.select({ time: timeBetween(this.stepAt(this.press.x), this.stepAt(event.clientX)) });
			else
				this.press?.track?.choose?.();
			release();
			this.movePointer(event);
		});
	}

	/** @param {PointerEvent} event */
	movePointer({ clientX, clientY }) {
		const { press } = this, row = this.rowAt(clientY), step = this.stepAt(clientX);

		if (press && this.selectable && Math.abs(clientX - press.x) >= LEAST_DRAG)
			press.dragged = true;
		if (press?.dragged)
			this.shade(timeBetween(this.stepAt(press.x), step));
		if (row < 0 || press?.dragged)
			hideTip();
		else
			this.point(row, step);
	}

	followKeys() {
		let extending = false;
		const go = (/** @type {number} */ rows, /** @type {number} */ steps) => {
			const row = clamp(this.row + rows, 0, this.tracks.length - 1);
			const step = clamp(this.step + steps, 0, timeSteps.length - 1);
			const amends = this.anchor !== null;

			this.anchor = extending && this.selectable ? this.anchor ?? this.step : null;
			if (this.anchor !== null)
				store.select({ time: timeBetween(this.anchor, step) }, amends);
			this.tracks[row].node.scrollIntoView({ block: "nearest" });
			this.point(row, step);
		};
		const selectStep = () => this.selectable && store.select({ time: timeBetween(this.step, this.step) });

		this.root.addEventListener("keydown", event => extending = event.shiftKey);
		onKeys(this.root, {
			ArrowUp: () => go(-1, 0),
			ArrowDown: () => go(1, 0),
			ArrowLeft: () => go(0, -1),
			ArrowRight: () => go(0, 1),
			PageUp: () => go(0, -10),
			PageDown: () => go(0, 10),
			Home: () => go(0, -Infinity),
			End: () => go(0, Infinity),
			Enter: () => (this.tracks[this.row].choose || selectStep)(),
			Escape: () => store.select({ time: null }),
		});
	}

	/** @param {number} y on the screen */
	rowAt(y) {
		return this.tracks.findIndex(({ node }) => {
			const { top, bottom } = node.getBoundingClientRect();

			return top <= y && y < bottom;
		});
	}

	/** @param {number} x on the screen */
	stepAt(x) {
		const { left, width } = this.axis.getBoundingClientRect();
		const step = timeSteps.findIndex(([, end]) => alongAxis(end) > (x - left) / width);

		return step < 0 ? timeSteps.length - 1 : step;
	}

	/**
	 * @param {number} row
	 * @param {number} step
	 */
	point(row, step) {
		const { node, describe } = this.tracks[row], lines = describe(step).filter(Boolean);
		const at = alongAxis((timeSteps[step][0] + timeSteps[step][1]) / 2);
		const { left, width } = this.axis.getBoundingClientRect();
		const { top, bottom } = node.getBoundingClientRect();

		this.tracks[this.row].node.classList.remove("active");
		node.classList.add("active");
		this.row = row;
		this.step = step;
		this.root.style.setProperty("--at", String(at));
		fill(this.root, { "aria-valuenow": step, "aria-valuetext": lines.join(", ") }, []);
		showTip(lines, { left: left + at * width, top, bottom });
	}

	/** @param {[number, number] | null} time */
	shade(time) {
		this.brush.hidden = !time;
		if (!time)
			return;

		const [from, to] = time.map(seconds => clamp(alongAxis(seconds), 0, 1));

		this.brush.classList.toggle("late", from > 0.5);
		this.brush.style.left = `${100 * from}%`;
		this.brush.style.width = `${100 * (to - from)}%`;
		this.brush.replaceChildren(element("span", {}, formatDuration(time[1] - time[0])));
	}
}

/** @param {ViewSelection} selection */
function timelineNote(selection) {
	if (!report.timeline.bins.length)
		return `There are no rates over time for this report. ${lanesNote()}`;
	return [
		isSame({ ...selection, time: null }, WHOLE_RUN) ? "" : "Rates are of all threads and phases.",
		"Each event has its own scale, which a wide band may pass, and a gap where it was not measured.",
		lanesNote(),
	].join(" ").trim();
}
