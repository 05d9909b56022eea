// SPDX-License-Identifier: GPL-2.0-or-later
// A sortable grid that holds elements only for the rows in view.
"use strict";

const ROW_HEIGHT = 24, SPARE_ROWS = 4;

/** Stand for the row of headings and the column of names. */
const HEADINGS = -1, NAMES = -1, NAMES_KEY = "name";

class HeatTable {
	/**
	 * @param {HTMLElement} root
	 * @param {string} title of the names
	 * @param {RowName[]} names
	 * @param {TableHandlers} handlers
	 */
	constructor(root, title, names, handlers) {
		this.root = fill(root, { class: "grid", role: "grid", tabindex: 0 }, []);
		this.title = title;
		this.names = names;
		this.handlers = handlers;
		/** @type {number[]} */
		this.rows = [];
		/** @type {Column[]} */
		this.columns = [];
		/** @type {{column: number, descending: boolean} | null} */
		this.sorting = null;
		/** @type {number | null} */
		this.chosen = null;
		this.event = 0;
		this.drawnHeadings = "";
		/** Asking the element for this would lay out the whole page in the middle of a change. */
		this.scrolled = 0;
		this.active = { row: HEADINGS, column: NAMES };
		this.head = element("div", { class: "head", role: "row", "aria-rowindex": 1 });
		this.body = element("div", { class: "body", role: "rowgroup" });
		root.append(this.head, this.body);
		this.listenToPointer();
		this.listenToKeys();
		addEventListener("resize", () => this.drawRows());
	}

	listenToPointer() {
		const cellOf = (/** @type {Event} */ event) => {
			const node = /** @type {Element} */ (event.target).closest("[aria-colindex]");
			const [row, column] = node ? node.id.split("_").slice(1).map(Number) : [];

			return node && { row, column };
		};

		this.root.addEventListener("scroll", () => this.followScrolling());
		this.root.addEventListener("mousemove", event => {
			const cell = cellOf(event);

			if (cell)
				this.explain(cell);
			else
				hideTip();
		});
		this.root.addEventListener("click", event => {
			this.active = cellOf(event) || this.active;
			if (cellOf(event))
				this.activate();
		});
		hideTipOnLeaving(this.root);
	}

	listenToKeys() {
		const page = () => Math.floor((this.root.clientHeight - this.head.offsetHeight) / ROW_HEIGHT);

		onKeys(this.root, {
			ArrowUp: () => this.move(-1, 0),
			ArrowDown: () => this.move(1, 0),
			ArrowLeft: () => this.move(0, -1),
			ArrowRight: () => this.move(0, 1),
			PageUp: () => this.move(-page(), 0),
			PageDown: () => this.move(page(), 0),
			Home: () => this.move(-Infinity, 0),
			End: () => this.move(Infinity, 0),
			Enter: () => this.activate(),
			" ": () => this.activate(),
		});
	}

	/**
	 * @param {number[]} rows in the order that they keep unless sorted
	 * @param {Column[]} columns
	 * @param {string} sort as in the view
	 * @param {number} event the chosen one
	 */
	arrange(rows, columns, sort, event) {
		const descending = sort.startsWith("-"), key = sort.slice(Number(descending));
		const column = key === NAMES_KEY ? NAMES : columns.findIndex(other => other.key === key);

		Object.assign(this, { rows, columns, event });
		this.sorting = key === NAMES_KEY || column >= 0 ? { column, descending } : null;
		if (this.sorting)
			rows.sort(this.comparison(column, descending ? -1 : 1));
		this.active.row = Math.min(this.active.row, rows.length - 1);
		this.draw();
	}

	rewind() {
		if (this.scrolled)
			this.root.scrollTop = this.scrolled = 0;
	}

	/** Scrolls sideways to the chosen event, and leaves the page where it is. */
	revealEvent() {
		const column = this.columns.findIndex(({ event }) => event === this.event), { root } = this;
		const { offsetLeft, offsetWidth } = byId(this.idOf(HEADINGS, column));

		root.scrollLeft = clamp(root.scrollLeft, offsetLeft + offsetWidth - root.clientWidth,
			offsetLeft - byId(this.idOf(HEADINGS, NAMES)).offsetWidth);
	}

	/** @param {number | null} chosen an index of the names */
	markChosen(chosen) {
		this.chosen = chosen;
		for (const node of this.body.children)
			node.ariaSelected = String(this.rows[Number(node.ariaRowIndex) - 2] === chosen);
	}

	/**
	 * @param {number} column
	 * @param {number} sign
	 * @returns {(a: number, b: number) => number}
	 */
	comparison(column, sign) {
		if (column === NAMES) {
			const { compare } = new Intl.Collator("en", { numeric: true });

			return (a, b) => sign * compare(this.names[a].name, this.names[b].name);
		}

		const keys = new Float64Array(this.names.length);

		for (const row of this.rows) {
			const value = this.columns[column].value(row);

			keys[row] = Number.isNaN(value) ? Number.MAX_VALUE : sign * value;
		}
		return (a, b) => keys[a] - keys[b];
	}

	/** A heading sorts, a name chooses its row, and a cell its event. */
	activate() {
		const { row, column } = this.active, last = this.sorting;
		const { key, event } = column === NAMES ? { key: NAMES_KEY, event: undefined } : this.columns[column];
		const descending = last && last.column === column ? !last.descending : column !== NAMES;

		this.markActive();
		if (row === HEADINGS)
			this.handlers.sort((descending ? "-" : "") + key);
		else if (event === undefined)
			this.handlers.chooseRow(this.rows[row]);
		else
			this.handlers.chooseEvent(event);
	}

	/**
	 * @param {number} down
	 * @param {number} right
	 */
	move(down, right) {
		const { root, head } = this;
		const row = clamp(this.active.row + down, HEADINGS, this.rows.length - 1);
		const column = clamp(this.active.column + right, NAMES, this.columns.length - 1);
		const room = root.clientHeight - head.offsetHeight, top = row * ROW_HEIGHT;

		this.active = { row, column };
		root.scrollTop = clamp(root.scrollTop, top + ROW_HEIGHT - room, top);
		root.style.scrollPaddingLeft = `${byId(this.idOf(HEADINGS, NAMES)).offsetWidth}px`;
		this.followScrolling();
		byId(this.idOf(row, column)).scrollIntoView({ block: "nearest", inline: "nearest" });
		this.explain(this.active);
	}

	/** @param {{row: number, column: number}} cell */
	explain({ row, column }) {
		const heading = column === NAMES ? this.title : this.columns[column].name;
		const box = byId(this.idOf(row, column)).getBoundingClientRect();

		if (row === HEADINGS) {
			const warnings = column === NAMES ? [] : this.columns[column].warnings;

			showTip([heading, ...warnings, "Click or press Enter to sort."], box);
			return;
		}

		const index = this.rows[row], { name, image } = this.names[index];
		const figures = column === NAMES ? [] : [heading, ...this.columns[column].describe(index)];

		showTip([elideMiddle(name, 160), image, ...figures], box);
	}

	/**
	 * @param {number} row
	 * @param {number} column
	 */
	idOf(row, column) {
		return `${this.root.id}_${row}_${column}`;
	}

	/**
	 * @param {number} row
	 * @param {number} column
	 * @param {string} style
	 * @param {(Node | string)[]} content
	 */
	makeCell(row, column, style, ...content) {
		const role = row === HEADINGS ? "columnheader" : column === NAMES ? "rowheader" : "gridcell";
		const id = this.idOf(row, column);
		const node = element("div", { id, role, class: style, "aria-colindex": column + 2 }, ...content);

		if (column !== NAMES) {
			node.style.width = `${this.columns[column].width}px`;
			node.classList.toggle("chosen", this.columns[column].event === this.event);
		}
		return node;
	}

	/** @param {number} row */
	makeRow(row) {
		const index = this.rows[row], { image } = this.names[index];
		const label = this.makeCell(row, NAMES, "name", this.handlers.label(index),
			element("span", { class: "image clipped" }, baseName(image)));
		const cells = this.columns.map((column, i) => {
			const { text, heat = 0, style = "" } = column.cell(index);
			const node = this.makeCell(row, i, `cell ${style}`, text);

			node.style.setProperty("--level", heat.toFixed(2));
			return node;
		});

		return element("div",
			{ role: "row", "aria-rowindex": row + 2, "aria-selected": String(index === this.chosen) },
			label, ...cells);
	}

	/** Only when they change, since measuring them lays out the whole page. */
	drawHeadings() {
		const state = JSON.stringify([this.event, this.sorting,
			this.columns.map(({ name, heading, warnings, width }) => [name, heading, warnings, width])]);

		if (state === this.drawnHeadings)
			return;
		this.drawnHeadings = state;

		const labels = this.columns.map(({ name, heading, warnings }) =>
			element("span", {}, (warnings.length ? "⚠ " : "") + (heading || name)));
		const headings = labels.map((text, i) => this.makeCell(HEADINGS, i, "slanted", text));

		this.head.replaceChildren(this.makeCell(HEADINGS, NAMES, "name", this.title), ...headings);
		if (this.sorting)
			this.head.children[this.sorting.column + 1].ariaSort =
				this.sorting.descending ? "descending" : "ascending";

		// The labels rise at 50 degrees.
		const lengths = labels.map(text => text.offsetWidth);

		this.head.style.height = `${Math.round(0.77 * Math.max(...lengths)) + 30}px`;
		// The height is that of all rows, so that a search moves nothing below the table.
		this.root.style.setProperty("--full", `${this.head.offsetHeight + this.names.length * ROW_HEIGHT}px`);
		this.root.style.setProperty("--overhang", `${0.64 * Math.max(...lengths.slice(-2))}px`);
	}

	markActive() {
		const { row, column } = this.active, node = byId(this.idOf(row, column));

		this.root.querySelectorAll(".active").forEach(last => last.classList.remove("active"));
		if (!node)
			return;
		node.classList.add("active");
		this.root.setAttribute("aria-activedescendant", node.id);
		if (row !== HEADINGS && column !== NAMES)
			node.ariaLabel = this.columns[column].describe(this.rows[row]).join(", ");
	}

	followScrolling() {
		this.scrolled = this.root.scrollTop;
		this.drawRows();
	}

	/** Those that stay in view stay as they are. */
	drawRows() {
		const { body, rows } = this;

		body.style.height = `${rows.length * ROW_HEIGHT}px`;

		const first = Math.max(0, Math.floor(this.scrolled / ROW_HEIGHT) - SPARE_ROWS);
		const room = Math.ceil(innerHeight / ROW_HEIGHT);
		const end = Math.min(rows.length, first + room + SPARE_ROWS);
		const made = new Map([...body.children].map(node => [Number(node.ariaRowIndex) - 2, node]));
		/** @type {Element | null} */
		let next = null;

		made.forEach((node, row) => (row < first || row >= end) && node.remove());
		for (let row = end - 1; row >= first; row--)
			next = made.get(row) || body.insertBefore(this.makeRow(row), next);
		body.style.paddingTop = `${first * ROW_HEIGHT}px`;
		this.markActive();
	}

	draw() {
		fill(this.root, {
			"aria-rowcount": this.rows.length + 1,
			"aria-colcount": this.columns.length + 1,
		}, []);
		this.body.replaceChildren();
		this.drawHeadings();
		this.drawRows();
	}
}
