// SPDX-License-Identifier: GPL-2.0-or-later
// Numbers as text. An interval is only ever rounded outwards.
"use strict";

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} count */
function formatCount(count) {
	return WHOLE.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function plural(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * To three digits, such as 12.3M.
 * @param {number} value
 */
function formatCompact(value) {
	const rounded = Number(value.toPrecision(3)), size = Math.abs(rounded);

	if (size && size < 0.001)
		return rounded.toExponential(1);

	const power = clamp(Math.floor(Math.log10(size) / 3), 0, 6);

	return COMPACT.format(rounded / 1000 ** power) + ["", ..."kMGTPE"][power];
}

/** @param {number} seconds */
function formatDuration(seconds) {
	const power = seconds ? clamp(-Math.floor(Math.log10(seconds) / 3), 0, 3) : 0;

	return `${COMPACT.format(seconds * 1000 ** power)} ${["s", "ms", "µs", "ns"][power]}`;
}

/**
 * In few characters, and never 0 or 100 unless it is.
 * @param {number} part of 1
 */
function formatPercent(part) {
	const percent = 100 * part;

	if (percent > 0 && percent < 0.1)
		return "<.1";
	if (percent >= 99.5 && percent < 100)
		return ">99";
	return percent.toFixed(percent && percent < 9.95 ? 1 : 0);
}

/**
 * @param {number} value
 * @param {number} digits
 * @param {(value: number) => number} round
 */
function toDigits(value, digits, round) {
	if (!value || !Number.isFinite(value))
		return value;

	const unit = 10 ** (Math.floor(Math.log10(Math.abs(value))) + 1 - digits);

	return Number((round(value / unit) * unit).toPrecision(digits));
}

/**
 * @param {number} value
 * @param {(value: number) => number} round
 */
function formatReal(value, round) {
	return toDigits(value, 4, round).toLocaleString("en", { maximumSignificantDigits: 4 });
}

/**
 * @param {number} ns
 * @param {(value: number) => number} round
 */
function formatSeconds(ns, round) {
	return `${formatReal(ns / 1e9, round)} s`;
}

/** @param {Figure} figure */
function marginOf({ estimate, low, high }) {
	return low === high ? 0 : Math.max(high - estimate, estimate - low) / Math.abs(estimate);
}

/** @param {Figure} figure */
function formatMargin(figure) {
	const percent = 100 * marginOf(figure);

	if (figure.approximate)
		return "approx.";
	if (figure.exact)
		return "exact";
	if (!figure.estimate && Number.isFinite(figure.high) && !figure.low)
		return `≤${formatCompact(toDigits(figure.high, 2, Math.ceil))}`;
	if (percent > 990)
		return "wide";
	return `±${percent < 1 ? Math.ceil(10 * percent) / 10 : toDigits(percent, 2, Math.ceil)}%`;
}

/**
 * @param {Figure} figure
 * @param {(value: number, round: (value: number) => number) => string} format
 * @param {string} unit
 */
function describeFigure(figure, format, unit = "") {
	const { estimate, low, high, samples } = figure;

	if (Number.isNaN(estimate))
		return [figure.reason || (samples === undefined ? "not known" : "not measured")];

	const interval = () => figure.exact
		? "exact"
		: `95% interval ${format(low, Math.floor)} to ${format(high, Math.ceil)}`;

	return [
		format(estimate, Math.round) + unit,
		figure.approximate ? "approximate: a sum of samples, without an interval" : interval(),
		samples === undefined ? "" : plural(samples, "sample"),
	];
}
