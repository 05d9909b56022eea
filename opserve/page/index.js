// SPDX-License-Identifier: GPL-2.0-or-later
// A timeline that fills in the form's time. The form does the rest.
"use strict";

/**
 * @typedef {{time: string, start_ns: number, end_ns: number}} Bin
 * @typedef {Bin & {bytes: number}} StoredBin
 * @typedef {Bin & {events: {per_second: number | null}[]}} EventBin
 * @typedef {{name: string, unit: string, rates: (number | null)[]}} Series
 */

// Rates take a reading of all the data, so for more than this they wait to be asked for.
const QUICK_BYTES = 16 << 20;
const NS_PER_MS = 1e6, NS_PER_S = 1e9;
const NUMBERS = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {string} id */
const element = id => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const input = id => /** @type {HTMLInputElement} */ (element(id));
const chart = element("chart"), menu = /** @type {HTMLSelectElement} */ (element("series"));

/** @type {{bins: Bin[], series: Series[]}} */
let shown = { bins: [], series: [] };

/**
 * What the server's clock showed, in the form that time= takes.
 * @param {Bin} bin
 * @param {number} ns after its start
 */
function clockAt(bin, ns) {
	const start = Date.parse(bin.time.slice(0, "0000-00-00T00:00:00.000".length) + "Z");

	return new Date(start + Math.ceil(ns / NS_PER_MS)).toISOString().replace(/(\.000)?Z/, "");
}

/** @param {number} index */
const startOf = index => clockAt(shown.bins[index], 0);

/**
 * The next bin knows better, if summer time begins or ends here.
 * @param {number} index
 */
function endOf(index) {
	const bin = shown.bins[index], next = shown.bins[index + 1];

	return next?.start_ns === bin.end_ns ? clockAt(next, 0) : clockAt(bin, bin.end_ns - bin.start_ns);
}

/**
 * @param {number} first
 * @param {number} last
 */
function moveSliders(first, last) {
	input("first").valueAsNumber = first;
	input("last").valueAsNumber = last;
	input("first").setAttribute("aria-valuetext", startOf(first));
	input("last").setAttribute("aria-valuetext", endOf(last));
}

/**
 * @param {number} one
 * @param {number} other
 */
function choose(one, other) {
	const first = Math.min(one, other), last = Math.max(one, other);

	if (!shown.bins.length)
		return;
	moveSliders(first, last);
	input("time").value = `${startOf(first)}..${endOf(last)}`;
	[...chart.children].forEach((bar, i) => bar.classList.toggle("chosen", i >= first && i <= last));
}

function drawBars() {
	const { name, unit, rates } = shown.series[menu.selectedIndex];
	const peak = Math.max(...rates.map(rate => rate ?? 0));

	rates.forEach((rate, i) => {
		const bar = /** @type {HTMLElement} */ (chart.children[i]);

		bar.style.setProperty("--height", `${100 * (rate ?? 0) / (peak || 1)}%`);
		bar.classList.toggle("unmeasured", rate === null);
		bar.title = `${startOf(i)}: ${rate === null ? "not measured" : NUMBERS.format(rate) + unit}`;
	});
	element("status").textContent = rates.every(rate => rate === null) ? `${name}: not measured` :
		`${name}: at most ${NUMBERS.format(peak)}${unit}, at ${startOf(rates.indexOf(peak))}`;
}

/**
 * @param {Bin[]} bins
 * @param {Series[]} series
 */
function show(bins, series) {
	if (!bins.length)
		throw new Error("Nothing has been recorded yet.");

	const last = bins.length - 1, start = bins[0].start_ns, span = bins[last].end_ns - start;
	const earlier = menu.value;

	shown = { bins, series };
	menu.replaceChildren(...series.map(({ name }) => new Option(name, name, false, name === earlier)));
	chart.replaceChildren(...bins.map(bin => {
		const bar = document.createElement("div");

		bar.className = "bin";
		bar.style.left = `${100 * (bin.start_ns - start) / span}%`;
		bar.style.width = `${100 * (bin.end_ns - bin.start_ns) / span}%`;
		return bar;
	}));
	element("start").textContent = startOf(0);
	element("end").textContent = endOf(last);
	input("first").max = input("last").max = String(last);
	moveSliders(0, last);
	drawBars();
}

/** @param {string} url */
async function get(url) {
	const response = await fetch(url, { headers: { Authorization: `Bearer ${input("token").value}` } });

	if (!response.ok)
		throw new Error(await response.text());
	return response.json();
}

/** @param {URLSearchParams} query */
async function showRates(query) {
	query.set("view", "timeline");

	/** @type {{events: {name: string, unit?: string}[], timeline: {bins: EventBin[]}}} */
	const { events, timeline: { bins } } = await get(`report.json?${query}`);

	show(bins, events.map(({ name, unit }, i) => ({
		name,
		unit: unit ? ` ${unit} a second` : " a second",
		rates: bins.map(bin => bin.events[i].per_second),
	})));
}

async function showAll() {
	/** @type {{bins: StoredBin[]}} */
	const { bins } = await get("overview.json");
	const rates = bins.map(bin => bin.bytes * NS_PER_S / (bin.end_ns - bin.start_ns));

	show(bins, [{ name: "data stored", unit: " bytes a second", rates }]);
	element("kept").textContent = `Kept: ${startOf(0)} to ${endOf(bins.length - 1)}`;
	if (bins.reduce((sum, bin) => sum + bin.bytes, 0) <= QUICK_BYTES)
		await showRates(new URLSearchParams());
}

function zoom() {
	const query = new URLSearchParams();

	new FormData(document.forms[0]).forEach((value, name) => query.set(name, String(value)));
	return showRates(query);
}

/** @param {() => Promise<void>} work */
async function load(work) {
	if (chart.hasAttribute("aria-busy"))
		return;
	chart.setAttribute("aria-busy", "true");
	element("problem").textContent = "";
	try {
		await work();
	} catch (error) {
		element("problem").textContent = /** @type {Error} */ (error).message;
	}
	chart.removeAttribute("aria-busy");
}

/** @param {PointerEvent} event */
function binAt(event) {
	const passed = [...chart.children].filter(bar => bar.getBoundingClientRect().left <= event.clientX);

	return Math.max(passed.length - 1, 0);
}

chart.addEventListener("pointerdown", down => {
	const anchor = binAt(down);

	choose(anchor, anchor);
	chart.setPointerCapture(down.pointerId);
	chart.onpointermove = move => choose(anchor, binAt(move));
});
chart.onlostpointercapture = () => chart.onpointermove = null;
input("first").oninput = input("last").oninput =
	() => choose(input("first").valueAsNumber, input("last").valueAsNumber);
menu.onchange = drawBars;
element("zoom").onclick = () => load(zoom);
element("all").onclick = () => load(showAll);

load(showAll);
