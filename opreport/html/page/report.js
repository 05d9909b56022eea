// SPDX-License-Identifier: GPL-2.0-or-later
// Unpacks the report that the page carries. pack.c has the other half.
"use strict";

const EXACT = 2, UNCERTAIN = 3;

/** By enum gap. */
const METRIC_GAPS = [
	"it divides by zero here",
	"what went unattributed of one event has nothing to do with another's",
	"one of its events was not recorded",
	"one of its events was not measured",
	"one of its events was counted, but no sample says where",
	"it needs the elapsed time or an event without samples, so only the whole run has it",
];

class Unpacker {
	/** @param {Packed} packed */
	constructor(packed) {
		this.bytes = atob(packed);
		this.at = 0;
		this.word = new DataView(new ArrayBuffer(4));
	}

	get done() {
		return this.at >= this.bytes.length;
	}

	/** It multiplies, since a shift keeps only 32 bits. */
	integer() {
		let value = 0;

		for (let scale = 1; ; scale *= 128) {
			const byte = this.bytes.charCodeAt(this.at++);

			value += (byte & 127) * scale;
			if (!(byte & 128))
				return value;
		}
	}

	float() {
		for (let i = 0; i < 4; i++)
			this.word.setUint8(i, this.bytes.charCodeAt(this.at++));
		return this.word.getFloat32(0, true);
	}

	/** @returns {Figure} */
	figure() {
		const head = this.integer(), unbounded = 2 ** 63;

		if (!head)
			return { estimate: NaN, low: NaN, high: NaN, exact: false, samples: 0 };

		const samples = Math.floor(head / 4), estimate = this.integer();
		const low = estimate - this.integer(), above = this.integer();
		const high = above < unbounded ? estimate + above : Infinity;
		const kind = head % 4;

		return { estimate, low, high, exact: kind === EXACT, uncertain: kind === UNCERTAIN, samples };
	}

	/** @returns {Figure} */
	metric() {
		const kind = this.integer();

		if (!kind)
			return { estimate: NaN, low: NaN, high: NaN, exact: false, reason: METRIC_GAPS[this.integer()] };

		const estimate = this.float(), low = this.float(), high = this.float();

		return { estimate, low, high, exact: kind === EXACT, uncertain: kind === UNCERTAIN };
	}
}

/** Rows of figures. Only where each one starts is kept, which makes a large page quick to open. */
class Matrix {
	/**
	 * @param {Packed} packed
	 * @param {number} width
	 * @param {"figure" | "metric"} kind
	 */
	constructor(packed, width, kind) {
		this.source = new Unpacker(packed);
		this.width = width;
		this.kind = kind;
		/** @type {number[]} */
		this.starts = [];
		while (!this.source.done) {
			this.starts.push(this.source.at);
			this.source[kind]();
		}
	}

	/**
	 * @param {number} row
	 * @param {number} column
	 */
	get(row, column) {
		this.source.at = this.starts[row * this.width + column];
		return this.source[this.kind]();
	}
}

/** @type {Profile} */
const report = JSON.parse(String(byId("report").textContent));

/** @param {PackedRows} rows */
function unpackRows(rows) {
	return {
		figures: new Matrix(rows.figures, report.events.length, "figure"),
		metrics: new Matrix(rows.metrics, report.metrics.length, "metric"),
	};
}

const totals = unpackRows(report.totals);
const functions = unpackRows(report.functions);
const eventTotals = report.events.map((_, event) => totals.figures.get(0, event));
const UNATTRIBUTED_ROW = report.functions.count - 1;

/** @type {RowName[]} */
const functionNames = report.names.map(([name, image]) => ({ name, image: report.images[image] }));

/**
 * A tracepoint goes by the end of its name, if no other event ends so.
 * @param {string} name
 */
function shortName(name) {
	const end = name.replace(/^trace\.[^.]+\./, "");
	const namesakes = report.events.filter(event => `.${event.name}`.endsWith(`.${end}`));

	return namesakes.length === 1 ? end : name;
}

/** @param {string} path */
function baseName(path) {
	return path.slice(path.lastIndexOf("/") + 1);
}
