// SPDX-License-Identifier: GPL-2.0-or-later
// The tracks of phases: under each thread, and each under the phase that it ran in.
"use strict";

/**
 * The percentages of a lane that a stretch of time meets.
 * @param {ReportLane} lane
 * @param {number} start
 * @param {number} end
 */
function coverDuring({ covered }, start, end) {
	// Rounding may not bring in a neighbour that only touches.
	const [from, to] = [start, end].map(time => Number((covered.length * alongAxis(time)).toFixed(6)));

	return covered.slice(Math.floor(from), Math.ceil(to));
}

/** @param {ReportLane} lane */
function phaseOfLane(lane) {
	return report.phases.rows[lane.phase].name;
}

/**
 * @param {number} start
 * @param {number} end
 */
function phasesDuring(start, end) {
	const busy = report.timeline.lanes.filter(lane => coverDuring(lane, start, end).some(Boolean));

	return [...new Set(busy.map(phaseOfLane))];
}

/**
 * The lanes around this one, the outermost first.
 * @param {ReportLane} lane
 * @returns {ReportLane[]}
 */
function lanesAround({ parent }) {
	const outer = report.timeline.lanes[parent];

	return outer ? [...lanesAround(outer), outer] : [];
}

/**
 * @param {ReportLane} lane
 * @returns {number} an index of the threads; -1 if it has no samples, or had several names
 */
function threadIndexOf({ thread }) {
	const found = [...report.threads.keys()].filter(index => report.threads[index].tid === thread?.[1]);

	return found.length === 1 ? found[0] : -1;
}

/** @param {ReportLane} lane */
function threadOfLane(lane) {
	const tid = lane.thread?.[1];

	return tid ? `thread ${threadLabels[threadIndexOf(lane)] ?? tid}` : "all threads";
}

/**
 * @param {ReportLane} lane
 * @param {number[]} stretch
 */
function describeLane(lane, [start, end]) {
	const around = lanesAround(lane).map(phaseOfLane);

	return [
		phaseOfLane(lane),
		formatStretch([start, end]),
		coverDuring(lane, start, end).some(Boolean) ? "ran in this stretch" : "did not run in this stretch",
		around.length ? `within ${around.join(" › ")}` : "",
		threadOfLane(lane),
	];
}

/**
 * @param {ReportLane} lane
 * @param {string} text
 * @returns {Track}
 */
function laneTrack(lane, text) {
	const phase = phaseOfLane(lane), width = TRACK_SIDE / lane.covered.length;
	// Even the briefest activity stays visible.
	const height = (/** @type {number} */ percent) => percent && (0.3 + 0.005 * percent) * TRACK_SIDE;
	const steps = lane.covered.map(percent => `V${TRACK_SIDE - height(percent)}h${width}`);
	const label = element("span", { class: "clipped" }, text);
	const node = trackNode("phase", label,
		shape("path", { class: "busy", d: `M0 ${TRACK_SIDE}${steps.join("")}V${TRACK_SIDE}z` }));

	label.style.setProperty("--depth", String(lanesAround(lane).length + 1));
	store.subscribe(["selection"], view => node.classList.toggle("chosen", view.selection.phase === phase));
	return {
		node,
		describe: step => describeLane(lane, timeSteps[step]),
		choose: () => store.select({ phase: store.view.selection.phase === phase ? null : phase }),
	};
}

/**
 * The heading of a thread's lanes.
 * @param {ReportLane} lane
 * @returns {Track}
 */
function threadTrack(lane) {
	const text = threadOfLane(lane), thread = threadIndexOf(lane);
	const node = element("div", { class: "track thread" }, element("span", { class: "clipped" }, text));
	const choose = () =>
		store.select({ process: null, thread: store.view.selection.thread === thread ? null : thread });

	store.subscribe(["selection"], view => node.classList.toggle("chosen", view.selection.thread === thread));
	return { node, describe: () => [text], choose: thread < 0 ? undefined : choose };
}

/** @param {number} room for a label, in characters */
function phaseTracks(room) {
	const { lanes } = report.timeline, labels = distinctLabels(lanes.map(phaseOfLane), room);
	/** @type {(index: number) => Track[]} */
	const family = index => [laneTrack(lanes[index], labels[index]),
		...lanes.flatMap((lane, child) => lane.parent === index ? family(child) : [])];
	const threads = [...new Set(lanes.map(lane => String(lane.thread)))];

	return threads.flatMap(thread => {
		const outermost = [...lanes.keys()].filter(
			index => lanes[index].parent < 0 && String(lanes[index].thread) === thread);

		return [threadTrack(lanes[outermost[0]]), ...outermost.flatMap(family)];
	});
}

function lanesNote() {
	const { start, end, lanes, omittedLanes } = report.timeline;

	if (!lanes.length)
		return "";
	return "A phase's height shows how much of each " +
		`${formatDuration((end - start) / lanes[0].covered.length)} ` +
		(lanes[0].thread ? "it took." : "it took on any thread: there are too many to draw apart.") +
		(omittedLanes ? ` The page leaves out the ${plural(omittedLanes, "shortest lane")}.` : "");
}
