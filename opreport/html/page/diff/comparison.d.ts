// SPDX-License-Identifier: GPL-2.0-or-later
// What diff.c puts in the page. Sides and differences are those of --format=json, with additions.

interface Side {
	name: string;
	runs: number;
	elapsed_ns: number;
	command: string;
	/** A sentence on the time that was selected, or empty. */
	window: string;
}

interface Difference {
	event: string;
	/** Both are null for the event's total. */
	image: string | null;
	symbol: string | null;
	verdict: "increase" | "decrease" | "noise" | "inconclusive" | "not measured";
	before: number | null;
	after: number | null;
	change: { estimate: number | null; low: number | null; high: number | null };
	regression: boolean;
	/** As text has them. */
	words: [before: string, after: string, change: string, percent: string, interval: string];
}

/** Events are those of a mean run. A finding is a place among the rows, or 0 for none. */
type FrameRecord = [depth: number, name: number, before: number, after: number,
	ownBefore: number, ownAfter: number, finding: number];

interface ComparedEvent {
	/** The total, then the functions, the largest change first. */
	rows: Difference[];
	/** The root, then each frame just before its callees. */
	frames: FrameRecord[];
	omittedRows: number;
	omittedFrames: number;
}

interface Comparison {
	sides: [before: Side, after: Side];
	/** Of any false finding. */
	chance: number;
	note: string;
	warnings: string[];
	names: [symbol: string, image: string][];
	events: ComparedEvent[];
}

/** What the reader has chosen. */
interface ComparisonView {
	event: number;
	search: string;
	/** The side that gives the frames their widths. */
	widths: "before" | "after";
	/** The keys of the frames from below the root to the one zoomed into. */
	zoom: string[];
}

interface PairedFrame extends Drawable<PairedFrame> {
	symbol: string;
	image: string;
	sides: number[];
	own: number[];
	finding: Difference | null;
}
