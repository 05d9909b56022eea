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
	/** A sum of cells, which has no interval: low and high are NaN. */
	approximate?: boolean;
	/** Why a metric has no estimate, as a phrase. */
	reason?: string;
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
	/** It counts nanoseconds. */
	clock: boolean;
	warnings: string[];
}

interface ReportMetric {
	name: string;
	expression: string;
	warnings: string[];
}

/** "cut" stands for the callers that a stack lacks. Only functions have the first four. */
type FrameKind = "user" | "kernel" | "inlined" | "cut" | "unattributed" | "process" | "image" | "root";

/** A symbol, the index of its image, and its kind. */
type FunctionName = [string, number, FrameKind];

/** A process that runs another program, or changes its name, becomes another of these. */
interface ReportProcess {
	name: string;
	pid: number;
}

interface ReportThread {
	name: string;
	tid: number;
	/** An index into the processes. */
	process: number;
}

/** One of the recordings that the page adds up. */
interface ReportSession {
	name: string;
	commands: string[];
	damaged: boolean;
}

interface TopdownNode {
	topic: string;
	title: string;
	/** From 1. A node comes before those below it. */
	level: number;
	/** It explains its parent, and is no share of it. */
	hint: boolean;
	unit: string;
	name: string;
	estimate: number | null;
	low: number | null;
	high: number | null;
}

/** As in --topdown --format=json. */
interface Topdown {
	percent: number;
	/** Topics. */
	bottlenecks: string[];
	verdict: string;
	nodes: TopdownNode[];
}

/** The true figures of the run, or of one process, thread or phase. */
interface ReportScope {
	/** It has all of the samples, so its functions' figures are the run's, and are not repeated. */
	likeRun: boolean;
	totals: PackedRows;
	/** The functions that the rows below are of. Any other has only its cells. */
	functions: number[];
	own: PackedRows;
	inclusive: Packed;
}

interface ReportCells {
	/** Each node's parent plus one, and its function; or 0, and its process. Parents come first. */
	nodes: Packed;
	/** Each one's thread, and the phases that it was in. */
	contexts: [number, number[]][];
	/** How many bins of the timeline make one of the cells'. */
	stride: number;
	/** For each event: each cell's node less the one before, context, bin, samples and events. */
	events: Packed[];
	/** Rare stacks lost their outer frames, to keep the page small. */
	pruned: boolean;
	/** Inlined functions have samples of their own. */
	creditsInlined: boolean;
}

interface ReportPhase {
	name: string;
	/** A heading, its value unless unknown, and whether that is in nanoseconds. */
	numbers: [string, number | null, boolean][];
}

/** One phase on one thread, within the phases around it. */
interface ReportLane {
	/** An index of the phases' rows. */
	phase: number;
	/** The lane around it, or -1. */
	parent: number;
	/** A pid and a tid, or null if there are so many threads that they share the lanes. */
	thread: [number, number] | null;
	/** The percentage of each equal stretch of the axis. */
	covered: number[];
}

interface ReportTimeline {
	/** In seconds from the start of the report. */
	start: number;
	end: number;
	/** Each one's start and end, the seconds recorded, and the events that some CPU or run missed. */
	bins: [number, number, number, number[]][];
	figures: Packed;
	/** The longest, each after the one around it. */
	lanes: ReportLane[];
	omittedLanes: number;
}

interface Profile {
	command: string;
	facts: string[];
	complete: boolean;
	sessions: ReportSession[];
	/** Words for a shell: opreport, and what chose the page's samples. */
	invocation: string[];
	processes: ReportProcess[];
	threads: ReportThread[];
	hasStacks: boolean;
	cells: ReportCells;
	/** Each list lines up with what it is named after, and may stop short. */
	scopes: { run: ReportScope } & Record<"processes" | "threads" | "phases", (ReportScope | null)[]>;
	/** Null unless it was recorded. Only hot functions and phases have one, by their indexes. */
	topdown: { run: Topdown; functions: Record<number, Topdown>; phases: Record<number, Topdown> } | null;
	/** By function: its hottest lines as "FILE:LINE", with their own figures in the whole run. */
	lines: Record<number, [string, Packed][]>;
	/** The figures of whatever no sample fell in. */
	unsampled: Packed;
	warnings: string[];
	notes: string[];
	events: ReportEvent[];
	metrics: ReportMetric[];
	totals: PackedRows;
	images: string[];
	/** The rows of the table, the last of them unattributed; then the functions that only call. */
	names: FunctionName[];
	functions: PackedRows & { count: number };
	phases: PackedRows & { rows: ReportPhase[] };
	timeline: ReportTimeline;
}

/** What narrows the page. Null is all; the others are indexes, and seconds as on the timeline. */
interface Narrowing {
	time: [number, number] | null;
	phase: number | null;
	process: number | null;
	thread: number | null;
}

/** Sums of samples. No frame is wider than its parent, and the root is the selection's total. */
interface StackFrame extends RowName {
	kind: FrameKind;
	/** An index into functionNames, or -1. */
	fn: number;
	/** Tells it from its siblings, whatever the event or selection: a path of these names a frame. */
	key: string;
	/** With its callees. */
	events: number;
	samples: number;
	own: number;
	parent: StackFrame | null;
	children: StackFrame[];
}

interface Call {
	fn: number;
	events: number;
	samples: number;
}

/** Like a Matrix. */
interface Figures {
	get(row: number, column: number): Figure;
}

/** What select(narrowing) in selection.js gives. A row, or fn, is an index into functionNames. */
interface Selected {
	/** By function: the low end of its own figure, or its sum where that has no interval. */
	leastOwn(event: number): Float64Array;
	/** Nothing narrows it. */
	whole: boolean;
	/** Its totals have intervals, as have all figures that are not marked approximate. */
	exact: boolean;
	/** Sentences on what is approximate or left out; often none. */
	notes: string[];
	/** Prints the exact report. */
	command: string;
	/** The time that was asked for, widened to the bins that the page holds. */
	time: [number, number] | null;
	/** By event. */
	totals: Figure[];
	totalMetrics: Figure[];
	/** Functions that are in some stack, and UNATTRIBUTED_ROW if it is whole. */
	rows: number[];
	/** Own and inclusive figures by row and event, and metrics by row and metric. */
	figures: Figures;
	inclusive: Figures;
	metrics: Figures;
	/** Of the selection's total, from 0 to 1. */
	share(events: number, event: number): number;
	/** Processes, then stacks; or images and functions, without stacks. Inverted, functions are first. */
	tree(event: number, inverted?: boolean): StackFrame;
	/** The largest first. A sample counts once for each. */
	callers(fn: number, event: number): Call[];
	callees(fn: number, event: number): Call[];
	/** The events whose stacks have any function that passes, each counted once. */
	matching(event: number, passes: (fn: number) => boolean): number;
	/** Of a function, or of it all for null; null if the page has none for this selection. */
	topdown(fn: number | null): Topdown | null;
	/** The hottest first. They are of the whole run, whatever is selected. */
	lines(fn: number, event: number): { place: string; figure: Figure }[];
}

interface Cell {
	text: string;
	/** From 0 to 1. */
	heat?: number;
	style?: "uncertain" | "approximate" | "empty" | "";
}

/** How a table's rows are labelled, and what its reader may ask for. */
interface TableHandlers {
	label(row: number): HTMLElement;
	sort(sort: string): void;
	chooseEvent(event: number): void;
	chooseRow(row: number): void;
}

interface Column {
	/** Names it in the view's sort. */
	key: string;
	name: string;
	warnings: string[];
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
