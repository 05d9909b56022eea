// SPDX-License-Identifier: GPL-2.0-or-later
// What the reader has chosen. store.js keeps it, and every part of the page draws it.

/** The part of the recording that is shown. Null leaves a dimension whole. */
interface ViewSelection {
	/** Start and end, in the timeline's seconds. */
	time: [number, number] | null;
	/** A phase's name. */
	phase: string | null;
	/** Indexes of report.processes and report.threads. */
	process: number | null;
	thread: number | null;
}

interface View {
	/** An index of report.events. */
	event: number;
	search: string;
	/** A column's key, after "-" if descending. Empty for the hottest in any event first. */
	sort: string;
	phaseSort: string;
	mode: "shares" | "counts";
	selection: ViewSelection;
	/** The function in the panel, as an index of functionNames. */
	chosen: number | null;
	/** The flame graph's own keys of the frames from below the root to the one zoomed into. */
	zoom: string[];
	inverted: boolean;
}

/** How one part of the view is written as the values of a parameter in the URL. */
interface ViewField<T> {
	write(value: T): string[];
	/** Gives the default for no values, and for values that mean nothing in this report. */
	read(values: string[]): T;
}
