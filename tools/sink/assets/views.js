// SPDX-License-Identifier: GPL-2.0
/* The tables. Names and source reach the page only as text nodes, and as text on a canvas. */

const MAX_TABLE_ROWS = 200;

/** @param {string} id */
const byId = id =>
	/** @type {HTMLInputElement & HTMLCanvasElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} className @param {...(string|Node)} children */
function element(tag, className, ...children) {
	const made = Object.assign(document.createElement(tag), { className });

	made.append(...children);
	return made;
}

/**
 * So that 0 means none, and 100 all.
 * @param {number} part @param {number} whole
 */
function percent(part, whole) {
	const text = (part && 100 * part / whole).toFixed(2);

	return text === "0.00" && part ? "<0.01%" : text === "100.00" && part < whole ? ">99.99%" :
		`${text}%`;
}

/**
 * As scaled() in amount.c.
 * @param {number} value @param {number} step @param {string[]} units
 */
function scaled(value, step, units) {
	let unit = 0;

	for (; value >= 999.5 && units[unit + 1]; unit++)
		value /= step;
	const decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

	return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @type {Object<string, function(number): string>} by the unit of a series */
const SCALES = {
	time: weight => scaled(weight, 1000, ["ns", "us", "ms", "s"]),
	bytes: weight => scaled(weight, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]),
};

/* Puts weights into words, for the samples that are selected. */
class Figures {
	/** @param {Series} series @param {Sums} sums */
	constructor(series, sums) {
		this.series = series;
		this.sums = sums;
	}

	/** @param {number} weight */
	count(weight) {
		return SCALES[this.series.unit]?.(weight) ??
			Math.round(weight && weight / this.series.weight * this.series.count)
				.toLocaleString("en");
	}

	/** @param {number} weight */
	share(weight) {
		return percent(weight, this.sums.all.weight);
	}

	/** @param {Amount} amount */
	change(amount) {
		const text = (100 * this.sums.change(amount)).toFixed(2);

		return +text > 0 ? `+${text}%` : +text ? `${text}%` : "0.00%";
	}

	/**
	 * Time compares whatever the frequencies were.
	 * @param {number} weight
	 */
	absolute(weight) {
		const timed = this.series.weightUnit === "nanoseconds";

		return SCALES[this.series.unit]?.(weight) ?? (timed ? weight / 1e6 : weight)
			.toLocaleString("en", { maximumFractionDigits: 1 }) + (timed ? " ms" : "");
	}

	/** @param {Amount} amount @returns {string[]} before and after */
	sides({ before, weight }) {
		return this.sums.absolute ? [this.absolute(before), this.absolute(weight)] :
			[percent(before, this.sums.all.before), this.share(weight)];
	}

	/** @param {Amount} amount */
	describe(amount) {
		const { before, weight } = amount, { unit, wall } = this.series;
		const split = wall && amount instanceof Box ?
			`; ${percent(amount.waiting, weight)} of it waiting` : "";

		return this.sums.compares ?
			`${this.absolute(before)} to ${this.absolute(weight)}, ` +
				this.change(amount) :
			`${this.count(weight)}${SCALES[unit] ? "" : ` ${unit}`}, ` +
				this.share(weight) + split;
	}
}

/**
 * A row that the mouse and the keyboard can choose; see moveInTable().
 * @param {(string|Node)[]} numbers @param {HTMLElement} name @param {number} bar from 0 to 1
 * @param {function(): void} choose
 */
function tableRow(numbers, name, bar, choose) {
	const row = element("tr", "", ...numbers.map(number => element("td", "", number)), name);

	row.style.setProperty("--share", `${100 * bar}%`);
	row.tabIndex = -1;
	row.title = name.textContent ?? "";
	row.onclick = choose;
	return row;
}

/**
 * One row of each table takes the Tab key.
 * @param {HTMLElement} body @param {HTMLElement[]} rows
 */
function fillTable(body, rows) {
	const hadFocus = body.contains(document.activeElement);

	body.replaceChildren(...rows);
	rows[0]?.setAttribute("tabindex", "0");
	if (hadFocus)
		rows[0]?.focus();
}

/** @param {KeyboardEvent} event */
function moveInTable(event) {
	const row = /** @type {HTMLElement} */ (event.target);
	const next = event.key === "ArrowDown" ? row.nextElementSibling :
		event.key === "ArrowUp" ? row.previousElementSibling : null;
	const opener = row.querySelector("button");

	if (next instanceof HTMLElement) {
		[row.tabIndex, next.tabIndex] = [-1, 0];
		next.focus();
	} else if (event.key === "Enter" || event.key === " ") {
		row.click();
	} else if (event.key === (opener?.textContent === "▸" ? "ArrowRight" : "ArrowLeft")) {
		opener?.click();
	} else {
		return;
	}
	event.preventDefault();
}

/** @param {Label} label @param {string} text @param {string} note */
const nameCell = (label, text, note = baseName(label.file)) =>
	element("td", `key ${label.kind}`, text, element("small", "", note));

/**
 * @param {Entry[]} entries @param {"self"|"total"} order @param {Figures} figures
 * @param {function(Entry): void} choose
 */
function showEntries(entries, order, figures, choose) {
	const sums = figures.sums, lines = !!entries[0]?.site;
	/** @param {Entry} entry */
	const rank = entry => sums.compares ? Math.abs(sums.change(entry[order])) :
		entry[order].weight / sums.all.weight;
	const headings = sums.compares ? ["Change", "Before", "After"] : lines ? ["Self"] :
		["Self", "Total"];

	entries.sort((a, b) => rank(b) - rank(a) || b.total.weight - a.total.weight);
	byId("headings").replaceChildren(...[...headings, lines ? "Line" : "Function"]
		.map(heading => element("th", "", heading)));
	fillTable(byId("entries"), entries.slice(0, MAX_TABLE_ROWS).map(entry => {
		const { label, site, self, total } = entry,
			title = withGuesses(label, entry.guessed, total);
		const numbers = sums.compares ?
			[figures.change(entry[order]), ...figures.sides(entry[order])] :
			(lines ? [self] : [self, total]).map(({ weight }) => figures.share(weight));

		return tableRow(numbers, site?.file ?
			nameCell(label, `${baseName(site.file.name)}:${site.line}`, title) :
			nameCell(label, title), rank(entry), () => choose(entry));
	}));
	byId("more").textContent = entries.length <= MAX_TABLE_ROWS ? "" :
		`${entries.length - MAX_TABLE_ROWS} more; search to find them.`;
}

/**
 * The rows of the children of a box, each of which opens to its own.
 * @param {Box} box @param {Box} root @param {Figures} figures @param {function(Label): void} choose
 * @returns {HTMLElement[]}
 */
function neighbourRows(box, root, figures, choose) {
	const rows = box.children.slice(0, MAX_TABLE_ROWS).map(child => {
		const name = nameCell(child.label, withGuesses(child.label, child.guessed, child));
		const opener = element("button", "opener", child.children.length ? "▸" : "");
		const numbers = figures.sums.compares ?
			[figures.change(child), figures.sides(child)[1]] :
			[figures.share(child.weight), figures.count(child.weight)];
		const row = tableRow(numbers, name, child.size / root.size, () =>
			choose(child.label));

		row.dataset.depth = `${child.depth}`;
		name.style.setProperty("--depth", `${box.depth}`);
		name.prepend(opener);
		opener.tabIndex = -1;
		opener.ariaLabel = "Open or close";
		opener.onclick = event => {
			event.stopPropagation();
			if (opener.textContent === "▸") {
				opener.textContent = "▾";
				row.after(...neighbourRows(child, root, figures, choose));
			} else if (opener.textContent) {
				opener.textContent = "▸";
				while (Number(row.nextElementSibling?.getAttribute("data-depth")) >
					child.depth)
					row.nextElementSibling?.remove();
			}
		};
		return row;
	});

	if (box.children.length > MAX_TABLE_ROWS) {
		const rest = { box, from: MAX_TABLE_ROWS, to: box.children.length };

		rows.push(tableRow([figures.share(amountOf(rest).weight), ""],
			element("td", "", `${rest.to - rest.from} more`), 0, () => {}));
		rows[MAX_TABLE_ROWS].dataset.depth = `${box.depth + 1}`;
	}
	return rows;
}

/**
 * @param {Paths} paths @param {Label} label @param {Figures} figures
 * @param {function(Label): void} choose
 */
function showNeighbours(paths, label, figures, choose) {
	for (const [id,
		towardRoot] of /** @type {const} */ ([["callers", true], ["callees", false]])) {
		const root = growTree(paths, figures.sums, towardRoot, label);

		fillTable(byId(id), neighbourRows(root, root, figures, choose));
		byId("middle").replaceChildren(element("b", "", label.text),
			`: ${figures.describe(root)}`);
	}
}

/**
 * @param {SourceFile} file @param {Map<number, {self: number, total: number}>} weights
 * @param {number} current the line to scroll to @param {Figures} figures
 */
function showSource(file, weights, current, figures) {
	const numbers = [...new Set([...Object.keys(file.text).map(Number), ...weights.keys()])]
		.sort((a, b) => a - b);
	const most = [...weights.values()].reduce((most, { total }) => Math.max(most, total), 0);

	byId("file").textContent = file.name;
	byId("warning").textContent = file.warning;
	byId("listing").replaceChildren(...numbers.map((number, i) => {
		const { self, total } = weights.get(number) ?? { self: 0, total: 0 };
		const row = element("tr", i && numbers[i - 1] !== number - 1 ? "gap" : "",
			...[self ? figures.share(self) : "", total ? figures.share(total) : "",
			`${number}`,
				file.text[number] ?? ""].map(text => element("td", "", text)));

		row.style.setProperty("--share", `${total && 100 * total / most}%`);
		row.classList.toggle("current", number === current);
		return row;
	}));
	const row = byId("listing").querySelector(".current");

	if (row instanceof HTMLElement)
		byId("excerpts").scrollTop = row.offsetTop - byId("excerpts").clientHeight / 2;
}
