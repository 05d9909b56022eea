// SPDX-License-Identifier: GPL-2.0-or-later
// What html.c and its neighbours put in the page, and what the scripts make of it.

/** Low and high bound a 95% interval. The estimate is NaN if there is none. */
interface Figure {
	estimate: number;
	low: number;
	high: number;
	exact: boolean;
	/** By the rule that text reports have too. */
	uncertain?: boolean;
	samples?: number;
}

/** Base64 of variable-length integers and floats. */
type Packed = string;

/** Rows by events, and the same rows by metrics. */
interface PackedRows {
	figures: Packed;
	metrics: Packed;
}

interface ReportEvent {
	name: string;
	share: number;
	warnings: string[];
}

interface ReportMetric {
	name: string;
	expression: string;
	warnings: string[];
}

/** A symbol, and the index of its image. */
type FunctionName = [string, number];

interface ReportPhase {
	name: string;
	/** A heading, its value unless unknown, and whether that is in nanoseconds. */
	numbers: [string, number | null, boolean][];
}

interface ReportTimeline {
	/** In seconds from the start of the report. */
	start: number;
	end: number;
	/** Each one's start and end, the seconds recorded, and the events that some CPU or run missed. */
	bins: [number, number, number, number[]][];
	figures: Packed;
	/** For the longest phases: the percentage of each equal stretch that they covered. */
	lanes: number[][];
}

interface Profile {
	command: string;
	facts: string[];
	complete: boolean;
	warnings: string[];
	notes: string[];
	events: ReportEvent[];
	metrics: ReportMetric[];
	totals: PackedRows;
	images: string[];
	/** The rows of the table, the last of them unattributed; then the functions that only call. */
	names: FunctionName[];
	functions: PackedRows & { count: number };
	/** One for each event, or null without stacks. */
	flames: { frames: Packed; omitted: number }[] | null;
	phases: PackedRows & { rows: ReportPhase[] };
	timeline: ReportTimeline;
}

interface Cell {
	text: string;
	/** From 0 to 1. */
	heat?: number;
	style?: "uncertain" | "empty" | "";
}

interface Column {
	name: string;
	/** Instead of the name, where room is short. */
	heading?: string;
	width: number;
	event?: number;
	/** To sort by. NaN goes last. */
	value(row: number): number;
	cell(row: number): Cell;
	describe(row: number): string[];
}

interface RowName {
	name: string;
	image: string;
}

interface Frame extends RowName {
	/** With its callees. */
	events: number;
	details: string[];
	parent: Frame | null;
	children: Frame[];
}
