// SPDX-License-Identifier: GPL-2.0-or-later
// The one copy of the view. It lives in the URL's fragment, so reload, Back and a link restore it.
"use strict";

/** @type {ViewSelection} */
const WHOLE_RUN = { time: null, phase: null, process: null, thread: null };

/** @type {ViewField<string>} */
const TEXT_FIELD = { write: text => [text], read: ([text = ""]) => text };

/**
 * A task keeps its id when it runs another program, so its name goes with it.
 * @param {string[][]} tasks each one's id and name
 * @returns {ViewField<number | null>}
 */
function taskField(tasks) {
	return {
		write: index => index === null ? [] : tasks[index],
		read([id, name]) {
			const index = tasks.findIndex(task => task[0] === id && task[1] === (name ?? task[1]));

			return index < 0 ? null : index;
		},
	};
}

/**
 * Events and functions go by name, so that a link outlives a page that is made again.
 * @type {Record<string, ViewField<any>>}
 */
const VIEW_FIELDS = {
	event: {
		write: event => [report.events[event].name],
		read([name]) {
			const event = report.events.findIndex(other => other.name === name);

			return event < 0 ? Math.max(0, eventTotals.findIndex(total => total.samples)) : event;
		},
	},
	search: TEXT_FIELD,
	sort: TEXT_FIELD,
	phaseSort: TEXT_FIELD,
	mode: { write: mode => [mode], read: ([mode]) => mode === "counts" ? mode : "shares" },
	time: {
		write: time => time ? time.map(String) : [],
		read(texts) {
			const [start, end] = texts.map(Number);

			return start < end && Number.isFinite(end - start) ? [start, end] : null;
		},
	},
	phase: {
		write: name => name === null ? [] : [name],
		read: ([name]) => report.phases.rows.some(phase => phase.name === name) ? name : null,
	},
	process: taskField(report.processes.map(({ pid, name }) => [String(pid), name])),
	thread: taskField(report.threads.map(({ tid, name }) => [String(tid), name])),
	chosen: {
		write(index) {
			if (index === null)
				return [];

			const { name, image } = functionNames[index], nth = namesakesOf(name, image).indexOf(index);

			return nth ? [name, image, String(nth)] : [name, image];
		},
		read: ([name, image, nth = "0"]) => [...namesakesOf(name, image).slice(Number(nth)), null][0],
	},
	zoom: { write: keys => keys, read: keys => keys },
	inverted: { write: inverted => inverted ? ["1"] : [], read: ([text]) => text === "1" },
};

/**
 * @param {string} name
 * @param {string} image
 */
function namesakesOf(name, image) {
	return [...functionNames.keys()].filter(
		index => functionNames[index].name === name && functionNames[index].image === image);
}

/**
 * @param {unknown} a
 * @param {unknown} b
 */
function isSame(a, b) {
	return JSON.stringify(a) === JSON.stringify(b);
}

/** @param {string} fragment */
function readView(fragment) {
	const parameters = new URLSearchParams(fragment.slice(1));
	const { time, phase, process, thread, ...rest } = Object.fromEntries(
		Object.entries(VIEW_FIELDS).map(([key, field]) => [key, field.read(parameters.getAll(key))]));

	return /** @type {View} */ ({ ...rest, selection: { time, phase, process, thread } });
}

/** @param {View} view */
function writeView({ selection, ...rest }) {
	const parameters = new URLSearchParams();

	for (const [key, value] of Object.entries({ ...selection, ...rest }))
		if (!isSame(value, VIEW_FIELDS[key].read([])))
			VIEW_FIELDS[key].write(value).forEach(text => parameters.append(key, text));
	return `#${parameters}`;
}

/**
 * @param {ViewSelection} selection
 * @returns {Narrowing}
 */
function narrowingOf(selection) {
	const phase = report.phases.rows.findIndex(({ name }) => name === selection.phase);

	return { ...selection, phase: phase < 0 ? null : phase };
}

class Store {
	constructor() {
		this.view = readView(location.hash);
		/** The figures of the view's selection. */
		this.selected = select(narrowingOf(this.view.selection));
		/** @type {{keys: (keyof View)[], draw: (view: View) => void}[]} */
		this.subscribers = [];
		addEventListener("popstate", () => this.show(readView(location.hash)));
	}

	/**
	 * Draws now, and whenever one of these parts of the view changes.
	 * @param {(keyof View)[]} keys
	 * @param {(view: View) => void} draw
	 */
	subscribe(keys, draw) {
		this.subscribers.push({ keys, draw });
		draw(this.view);
	}

	/**
	 * @param {Partial<View>} changes
	 * @param {boolean} amends the last step, as typing does, instead of being one that Back undoes
	 */
	update(changes, amends = false) {
		const view = { ...this.view, ...changes };

		if (isSame(view, this.view))
			return;
		history[amends ? "replaceState" : "pushState"](null, "", writeView(view));
		this.show(view);
	}

	/**
	 * @param {Partial<ViewSelection>} changes
	 * @param {boolean} amends
	 */
	select(changes, amends = false) {
		this.update({ selection: { ...this.view.selection, ...changes } }, amends);
	}

	/** @param {View} view */
	show(view) {
		const last = this.view;

		this.view = view;
		if (!isSame(view.selection, last.selection))
			this.selected = select(narrowingOf(view.selection));
		hideTip();
		for (const { keys, draw } of this.subscribers)
			if (keys.some(key => !isSame(view[key], last[key])))
				draw(this.view);
	}
}

const store = new Store();
