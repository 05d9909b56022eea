// SPDX-License-Identifier: GPL-2.0-or-later
// The axis of time that all tracks share, and what a track is.
"use strict";

/** Tracks are drawn in a square of this side, and stretched. */
const TRACK_SIDE = 1000;
const PIXELS_PER_TICK = 72;

/**
 * @param {number} seconds
 * @returns {number} from 0 to 1
 */
function alongAxis(seconds) {
	const { start, end } = report.timeline;

	return (seconds - start) / (end - start);
}

/** @param {number} seconds */
function formatMoment(seconds) {
	return `${Number(seconds.toFixed(9))} s`;
}

/** @param {number[]} stretch */
function formatStretch([start, end]) {
	return `${formatMoment(start)} to ${formatMoment(end)}`;
}

/**
 * @param {string} style
 * @param {HTMLElement} label
 * @param {Node[]} shapes
 */
function trackNode(style, label, ...shapes) {
	const viewBox = `0 0 ${TRACK_SIDE} ${TRACK_SIDE}`;

	return element("div", { class: `track ${style}` }, label,
		shape("svg", { viewBox, preserveAspectRatio: "none" }, ...shapes));
}

/** @param {HTMLElement} axis */
function drawTicks(axis) {
	const { start, end } = report.timeline;
	const least = (end - start) * PIXELS_PER_TICK / axis.clientWidth;
	const unit = 10 ** Math.floor(Math.log10(least));
	const step = unit * ([1, 2, 5].find(multiple => multiple * unit >= least) || 10);

	axis.replaceChildren();
	for (let i = Math.ceil(start / step - 1e-6); i * step < end - least / 2; i++) {
		const tick = element("span", {}, formatMoment(i * step));

		tick.style.left = `${100 * alongAxis(i * step)}%`;
		axis.append(tick);
	}
}
