// SPDX-License-Identifier: GPL-2.0-or-later
// What a selection comes to: the figures that C made for it, or else sums of cells, marked as such.
"use strict";

const unsampled = new Matrix(report.unsampled, report.events.length, "figure");

/** @type {Figure} */
const METRIC_LEFT_OUT = {
	estimate: NaN, low: NaN, high: NaN, exact: false,
	reason: "the page does not hold it for this selection",
};

/** @param {ReportScope} scope */
function unpackScope(scope) {
	return {
		likeRun: scope.likeRun,
		totals: unpackRows(scope.totals),
		own: unpackRows(scope.own),
		inclusive: new Matrix(scope.inclusive, report.events.length, "figure"),
		places: new Map(scope.functions.map((fn, place) => [fn, place])),
	};
}

const runScope = unpackScope(report.scopes.run);

/**
 * A thread implies its process.
 * @param {Narrowing} narrowing
 */
function scopeOf({ time, phase, process, thread }) {
	const { processes, threads, phases } = report.scopes;

	if (time || (phase !== null && (process ?? thread) !== null))
		return null;
	if (thread !== null)
		return (process ?? report.threads[thread].process) === report.threads[thread].process
			? threads[thread] : null;
	if (process !== null)
		return processes[process];
	return phase === null ? null : phases[phase];
}

/**
 * The first and last of the cells' bins that it meets. The first is the larger if there are none.
 * @param {[number, number]} time
 */
function binsOf([from, to]) {
	const { bins } = report.timeline, slack = 1e-9;
	const first = bins.filter(([, end]) => end <= from + slack).length;
	const last = bins.filter(([start]) => start < to - slack).length - 1;

	return first > last ? [1, 0] : [first, last].map(bin => Math.floor(bin / report.cells.stride));
}

/**
 * @param {[number, number]} time
 * @returns {[number, number]}
 */
function widenToBins(time) {
	const { bins } = report.timeline, { stride } = report.cells, [first, last] = binsOf(time);

	if (first > last)
		return time;
	return [bins[first * stride][0], bins[Math.min((last + 1) * stride, bins.length) - 1][1]];
}

/** @param {Narrowing} narrowing */
function cellFilter({ time, phase, process, thread }) {
	const [first, last] = time ? binsOf(time) : [0, Infinity];
	const contexts = report.cells.contexts.map(([own, phases]) =>
		(thread ?? own) === own && (process === null || process === report.threads[own].process) &&
		(phase === null || phases.includes(phase)));

	return (/** @type {number} */ context, /** @type {number} */ bin) =>
		contexts[context] && bin >= first && bin <= last;
}

/** @param {string} tag */
function pageHasTag(tag) {
	return report.invocation.some(word => word.startsWith(tag));
}

/**
 * Leaves out what lies between the page's own windows.
 * @param {[number, number]} time
 */
function timeTag([from, to]) {
	const text = (/** @type {number} */ seconds) => seconds.toFixed(9).replace(/\.?0+$/, "");
	const bins = report.timeline.bins.filter(([start, end]) => start >= from && end <= to);
	const gaps = bins.slice(1).map(([start], i) => [bins[i][1], start])
		.filter(([end, start]) => end < start && pageHasTag("time:"));

	return `time:${[text(from), ...gaps.map(gap => gap.map(text).join()), text(to)].join("-")}`;
}

/** @param {Narrowing} narrowing */
function tagsOf({ time, phase, process, thread }) {
	const literal = (/** @type {string} */ name) => name.replace(/[,*?[]/g, "\\$&");
	const owner = thread === null ? process : report.threads[thread].process;
	const tags = [];

	if (time)
		tags.push(timeTag(time));
	if (phase !== null)
		tags.push(`phase:${literal(report.phases.rows[phase].name)}`);
	if (owner !== null) {
		const { name, pid } = report.processes[owner];

		tags.push(`tgid:${pid}`);
		if (report.processes.filter(other => other.pid === pid).length > 1)
			tags.push(`comm:${literal(name)}`);
	}
	if (thread !== null)
		tags.push(`tid:${report.threads[thread].tid}`);
	return tags;
}

/**
 * A tag replaces the page's own of its kind, since two would select what either does.
 * @param {Narrowing} narrowing
 */
function commandFor(narrowing) {
	const tags = tagsOf(narrowing), [program, ...words] = report.invocation;
	const kept = words.filter(word => !tags.some(tag => word.startsWith(`${tag.split(":")[0]}:`)));

	return [program, "-l", ...kept, ...tags]
		.map(word => /^[\w./:=,+-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`).join(" ");
}

/**
 * @param {number} event
 * @param {number} estimate
 * @param {number} samples
 * @returns {Figure}
 */
function approximation(event, estimate, samples) {
	if (Number.isNaN(eventTotals[event].estimate))
		return eventTotals[event];
	return { estimate, low: NaN, high: NaN, exact: false, approximate: true, samples };
}

/** @implements {Selected} */
class Narrowed {
	/** @param {Narrowing} narrowing */
	constructor(narrowing) {
		const { time, phase, process, thread } = narrowing;
		const keeps = cellFilter(narrowing), scope = scopeOf(narrowing);

		this.whole = (time ?? phase ?? process ?? thread) === null;
		this.time = time && widenToBins(time);
		this.phase = phase;
		this.command = commandFor({ ...narrowing, time: this.time });
		this.scope = scope ? unpackScope(scope) : null;
		this.likeRun = this.whole || Boolean(scope?.likeRun);
		this.exact = this.whole || Boolean(scope);
		this.stacks = remembered(event => sumStacks(event, keeps));
		this.sampledNodes = new Uint8Array(stackNodes.parents.length);
		this.ownSums = remembered(event => sumOwners(event, keeps, this.sampledNodes));
		this.inclusiveSums = remembered(event => sumFunctions(this.stacks(event), functionsAt));
		this.figures = { get: this.ownFigure.bind(this) };
		this.inclusive = { get: this.inclusiveFigure.bind(this) };
		this.metrics = { get: this.metric.bind(this) };

		const known = this.whole ? totals : this.scope?.totals;

		this.totals = report.events.map((_, event) => known?.figures.get(0, event) ?? this.sum(event));
		this.totalMetrics = report.metrics.map((_, i) => known?.metrics.get(0, i) ?? METRIC_LEFT_OUT);
		this.rows = this.likeRun
			? [...report.names.keys()].filter(fn => this.whole || fn !== UNATTRIBUTED_ROW)
			: this.findRows();
		this.notes = this.findNotes();
	}

	/** @param {number} event */
	sum(event) {
		const { events, samples } = this.ownSums(event).all;

		return approximation(event, events, samples);
	}

	findRows() {
		const { parents, subjects } = stackNodes;
		const seen = new Uint8Array(parents.length), found = new Uint8Array(report.names.length);

		report.events.forEach((_, event) => this.ownSums(event));
		this.sampledNodes.forEach((isSampled, node) => {
			for (let at = node; isSampled && parents[at] >= 0 && !seen[at]; at = parents[at])
				seen[at] = found[subjects[at]] = 1;
		});
		return [...found.keys()].filter(fn => found[fn]);
	}

	findNotes() {
		const notes = [], { stride, pruned } = report.cells;

		if (!this.exact)
			notes.push("These figures are approximate: sums of samples, without intervals or metrics.");
		else if (!this.likeRun && this.scope && this.scope.places.size < this.rows.length)
			notes.push(`Only the ${this.scope.places.size} hottest functions have intervals and ` +
				"metrics here; the other figures are approximate.");
		if (this.time && stride > 1)
			notes.push(`To keep the page small, time is selected in steps of ${stride} bins.`);
		if (this.phase !== null && pageHasTag("phase:"))
			notes.push("The command also counts this phase where it ran outside the page's phases.");
		for (const [event, { estimate, samples }] of eventTotals.entries()) {
			if (!this.whole && estimate > 0 && !samples)
				notes.push(`${report.events[event].name} was never sampled, so no selection shows any.`);
		}
		if (pruned)
			notes.push("To keep the page small, rare stacks are under [callers left out], " +
				"so callers can read low in the flame graph and in figures without intervals.");
		return notes;
	}

	/**
	 * @param {FunctionSums} sums
	 * @param {number} fn
	 * @param {number} event
	 */
	fromSums({ events, samples }, fn, event) {
		return this.exact && !samples[fn] && !report.cells.pruned
			? unsampled.get(0, event) : approximation(event, events[fn], samples[fn]);
	}

	/**
	 * @param {number} fn
	 * @param {number} event
	 */
	ownFigure(fn, event) {
		if (this.whole ? fn <= UNATTRIBUTED_ROW : this.likeRun && fn < UNATTRIBUTED_ROW)
			return functions.figures.get(fn, event);
		if (this.likeRun)
			return unsampled.get(0, event);

		const place = this.scope?.places.get(fn);

		return this.scope && place !== undefined
			? this.scope.own.figures.get(place, event) : this.fromSums(this.ownSums(event), fn, event);
	}

	/** @param {number} event */
	leastOwn(event) {
		if (!this.exact)
			return this.ownSums(event).events;

		const least = new Float64Array(report.names.length);

		for (const fn of this.rows) {
			const { approximate, estimate, low } = this.ownFigure(fn, event);

			least[fn] = approximate ? estimate : low;
		}
		return least;
	}

	/**
	 * @param {number} fn
	 * @param {number} event
	 */
	inclusiveFigure(fn, event) {
		const scope = this.likeRun ? runScope : this.scope, place = scope?.places.get(fn);

		if (scope && place !== undefined)
			return scope.inclusive.get(place, event);
		if (fn === UNATTRIBUTED_ROW || (!report.hasStacks && report.names[fn][2] !== "inlined" &&
			!report.cells.creditsInlined))
			return this.ownFigure(fn, event);
		return this.fromSums(this.inclusiveSums(event), fn, event);
	}

	/**
	 * @param {number} fn
	 * @param {number} metric
	 */
	metric(fn, metric) {
		if (this.likeRun)
			return fn <= UNATTRIBUTED_ROW ? functions.metrics.get(fn, metric)
				: { ...METRIC_LEFT_OUT, reason: "the function has no samples of its own" };

		const place = this.scope?.places.get(fn);

		return this.scope && place !== undefined
			? this.scope.own.metrics.get(place, metric) : METRIC_LEFT_OUT;
	}

	/**
	 * @param {number} events
	 * @param {number} event
	 */
	share(events, event) {
		const total = this.totals[event].estimate;

		return total > 0 ? Math.min(events / total, 1) : 0;
	}

	/** @param {number} event */
	tree(event, inverted = false) {
		const root = growTree(this.stacks(event), `all ${report.events[event].name}`, inverted);
		const rest = this.whole ? functions.figures.get(UNATTRIBUTED_ROW, event).estimate : 0;

		if (rest > 0) {
			Object.assign(newFrame(functionFrame(UNATTRIBUTED_ROW), root), { events: rest, own: rest });
			root.events += rest;
		}
		return root;
	}

	/**
	 * @param {number} fn
	 * @param {number} event
	 */
	callers(fn, event) {
		return sumCalls(this.stacks(event), fn, 1);
	}

	/**
	 * @param {number} fn
	 * @param {number} event
	 */
	callees(fn, event) {
		return sumCalls(this.stacks(event), fn, -1);
	}

	/**
	 * @param {number} event
	 * @param {(fn: number) => boolean} passes
	 */
	matching(event, passes) {
		const verdict = remembered(passes);

		return this.stacks(event).filter(({ node }) => functionsAt(node).some(verdict))
			.reduce((sum, { events }) => sum + events, 0);
	}

	/** @param {number | null} fn */
	topdown(fn) {
		if (this.whole)
			return (fn === null ? report.topdown?.run : report.topdown?.functions[fn]) ?? null;
		if (fn !== null)
			return this.likeRun ? report.topdown?.functions[fn] ?? null : null;
		return this.exact && this.phase !== null ? report.topdown?.phases[this.phase] ?? null : null;
	}

	/**
	 * @param {number} fn
	 * @param {number} event
	 */
	lines(fn, event) {
		return (report.lines[fn] ?? [])
			.map(([place, packed]) =>
				({ place, figure: new Matrix(packed, report.events.length, "figure").get(0, event) }))
			.filter(({ figure }) => figure.samples)
			.sort((a, b) => b.figure.estimate - a.figure.estimate);
	}
}

/** @type {{key: string, selected: Selected} | null} */
let lastSelection = null;

/**
 * Gives the same object for as long as it is asked the same.
 * @param {Narrowing} narrowing
 */
function select({ time, phase, process, thread }) {
	const key = JSON.stringify([time, phase, process, thread]);

	if (lastSelection?.key !== key)
		lastSelection = { key, selected: new Narrowed({ time, phase, process, thread }) };
	return lastSelection.selected;
}
