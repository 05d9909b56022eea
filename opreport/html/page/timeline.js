// SPDX-License-Identifier: GPL-2.0-or-later
// Rates and phases, as tracks along one axis of time.
"use strict";

/** Tracks are drawn in a square of this side, and stretched. */
const TRACK_SIDE = 1000;
const PIXELS_PER_TICK = 64;

/**
 * @param {string} style
 * @param {HTMLElement} label
 * @param {Node[]} shapes
 */
function track(style, label, ...shapes) {
	const viewBox = `0 0 ${TRACK_SIDE} ${TRACK_SIDE}`;

	return element("div", { class: `track ${style}` }, label,
		shape("svg", { viewBox, preserveAspectRatio: "none" }, ...shapes));
}

/**
 * @param {number[]} lane
 * @param {number} phase
 */
function phaseTrack(lane, phase) {
	const width = TRACK_SIDE / lane.length;
	// Even the briefest activity stays visible.
	const height = (/** @type {number} */ percent) => percent && (0.1 + 0.007 * percent) * TRACK_SIDE;
	const steps = lane.map(percent => `V${TRACK_SIDE - height(percent)}h${width}`);

	return track("phase", element("span", { class: "clipped" }, report.phases.rows[phase].name),
		shape("path", { class: "busy", d: `M0 ${TRACK_SIDE}${steps.join("")}V${TRACK_SIDE}z` }));
}

class Timeline {
	/**
	 * @param {HTMLElement} root
	 * @param {(event: number) => void} onChoose
	 */
	constructor(root, onChoose) {
		const { bins, lanes, figures } = report.timeline;

		this.root = root;
		this.event = this.bin = 0;
		this.figures = new Matrix(figures, report.events.length, "figure");
		this.large = element("div", {});
		this.axis = element("div", {});
		this.small = bins.length ? report.events.map((_, event) => this.smallTrack(event, onChoose)) : [];
		root.append(this.large, element("div", { class: "track axis" }, element("span", {}), this.axis),
			...lanes.map(phaseTrack), ...this.small);
		root.hidden = !bins.length && !lanes.length;
		byId("timeline-note").textContent = timelineNote();
		if (bins.length)
			this.addCursor();
		else
			fill(root, { role: "img", tabindex: -1, "aria-label": "Phases over time" }, []);
	}

	addCursor() {
		const { bins } = report.timeline;
		const step = (/** @type {number} */ by) => {
			this.large.scrollIntoView({ block: "nearest" });
			this.point(clamp(this.bin + by, 0, bins.length - 1), this.event, this.large);
		};

		fill(this.root, { "aria-valuemin": 0, "aria-valuemax": bins.length - 1, "aria-valuenow": 0 },
			[element("div", { class: "cursor" })]);
		this.large.addEventListener("mousemove", ({ clientX }) =>
			this.point(this.binAt(clientX), this.event, this.large));
		hideTipOnLeaving(this.root);
		onKeys(this.root, {
			ArrowLeft: () => step(-1),
			ArrowRight: () => step(1),
			PageUp: () => step(-10),
			PageDown: () => step(10),
			Home: () => step(-Infinity),
			End: () => step(Infinity),
		});
	}

	/**
	 * @param {number} seconds
	 * @returns {number} from 0 to 1
	 */
	along(seconds) {
		const { start, end } = report.timeline;

		return (seconds - start) / (end - start);
	}

	/** @param {number} x on the screen */
	binAt(x) {
		const { left, width } = this.axis.getBoundingClientRect(), { bins } = report.timeline;
		const bin = bins.findIndex(([, end]) => this.along(end) > (x - left) / width);

		return bin < 0 ? bins.length - 1 : bin;
	}

	/**
	 * @param {number} bin
	 * @param {number} event
	 * @returns {Figure}
	 */
	rate(bin, event) {
		const figure = this.figures.get(bin, event), seconds = report.timeline.bins[bin][2] || NaN;
		const { estimate, low, high } = figure;

		return { ...figure, estimate: estimate / seconds, low: low / seconds, high: high / seconds };
	}

	/**
	 * @param {number} bin
	 * @param {number} event
	 * @param {HTMLElement} row
	 */
	point(bin, event, row) {
		const [start, end, , patchy] = report.timeline.bins[bin], at = this.along((start + end) / 2);
		const { left, width } = this.axis.getBoundingClientRect();
		const { top, bottom } = row.getBoundingClientRect();
		const lines = [
			report.events[event].name,
			`${Number(start.toFixed(6))} s to ${Number(end.toFixed(6))} s`,
			...describeFigure(this.rate(bin, event), formatReal, " a second"),
			patchy.includes(event) ? "some CPU or run did not count it in this stretch" : "",
			...phasesAt(at),
		];

		this.bin = bin;
		this.root.style.setProperty("--at", String(at));
		fill(this.root, { "aria-valuenow": bin, "aria-valuetext": lines.join(", ") }, []);
		showTip(lines, { left: left + at * width, top, bottom });
	}

	/**
	 * Steps, with gaps where nothing was measured. One wide interval may not flatten the rest.
	 * @param {number} event
	 */
	plot(event) {
		const { bins } = report.timeline, rates = bins.map((_, bin) => this.rate(bin, event));
		const peak = Math.max(0, ...rates.map(rate => rate.estimate || 0));
		const highest = Math.max(0, ...rates.map(rate => rate.high || 0));
		const top = toDigits(Math.min(1.02 * highest, 1.5 * peak || Infinity), 2, Math.ceil) || 1;
		const y = (/** @type {number} */ rate) => TRACK_SIDE * (1 - Math.min(rate / top, 1) || 0);
		let band = "", line = "", reached = NaN;

		rates.forEach(({ estimate, low, high }, bin) => {
			const [left, right] = [bins[bin][0], bins[bin][1]].map(time => TRACK_SIDE * this.along(time));

			if (Number.isNaN(estimate))
				return;
			band += `M${left} ${y(low)}H${right}V${y(high)}H${left}z`;
			line += `${left === reached ? "L" : "M"}${left} ${y(estimate)}H${right}`;
			reached = right;
		});
		return {
			top,
			shapes: [shape("path", { class: "band", d: band }), shape("path", { class: "rate", d: line })],
		};
	}

	/**
	 * @param {number} event
	 * @param {(event: number) => void} onChoose
	 */
	smallTrack(event, onChoose) {
		const label = element("span", { class: "clipped" }, shortName(report.events[event].name));
		const row = track("event", label, ...this.plot(event).shapes);

		row.addEventListener("click", () => onChoose(event));
		row.addEventListener("mousemove", ({ clientX }) => this.point(this.binAt(clientX), event, row));
		return row;
	}

	/** @param {number} event */
	show(event) {
		this.event = event;
		this.drawAxis();
		if (!this.small.length)
			return;

		const { top, shapes } = this.plot(event);
		const scale = [`${formatCompact(top)}/s`, shortName(report.events[event].name), "0"].map(
			text => element("span", { class: "clipped" }, text));

		this.small.forEach((row, i) => row.classList.toggle("chosen", i === event));
		this.large.replaceChildren(track("large", element("span", {}, ...scale), ...shapes));
	}

	drawAxis() {
		const { start, end } = report.timeline;
		const least = (end - start) * PIXELS_PER_TICK / this.axis.clientWidth;
		const unit = 10 ** Math.floor(Math.log10(least));
		const step = unit * ([1, 2, 5].find(multiple => multiple * unit >= least) || 10);

		this.axis.replaceChildren();
		for (let i = Math.ceil(start / step); i * step < end - least / 2; i++) {
			const tick = element("span", {}, `${Number((i * step).toFixed(9))} s`);

			tick.style.left = `${100 * this.along(i * step)}%`;
			this.axis.append(tick);
		}
	}
}

/** @param {number} at from 0 to 1 */
function phasesAt(at) {
	const names = report.timeline.lanes.flatMap((lane, phase) =>
		lane[Math.floor(at * lane.length)] ? [report.phases.rows[phase].name] : []);

	return names.length ? [`phases near the cursor: ${names.join(", ")}`] : [];
}

function timelineNote() {
	const { start, end, bins, lanes } = report.timeline;
	const notes = [bins.length
		? "Each event has its own scale, which a wide band may pass, and a gap where it was not measured."
		: "There are no rates over time for this selection."];

	if (lanes.length)
		notes.push("A phase's height shows how much of each " +
			`${formatDuration((end - start) / lanes[0].length)} some thread spent in it.`);
	if (lanes.length < report.phases.rows.length)
		notes.push(`Only the ${lanes.length} longest phases are drawn.`);
	return notes.join(" ");
}
