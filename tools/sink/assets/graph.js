// SPDX-License-Identifier: GPL-2.0
/* Draws the flame graph and the timeline. */

/**
 * A box; or with `to`, a block of its children from `from` on, each too narrow to be drawn.
 * @typedef {{box: Box, from: number, to: number}} Focus
 * @typedef {Focus & {x: number, width: number, depth: number}} Cell
 */

const ROW_HEIGHT = 18;
const WIDEST_BLOCK = 120;
const MATCH_COLOUR = "#e679f0";
const WAIT_COLOUR = "#8a63d2";
const DARK_INK = "#1a1a1a";
const darkMode = matchMedia("(prefers-color-scheme: dark)");
/**
 * Hue, saturation and lightness; and how far a name moves the hue and the lightness.
 * @type {Object<string, number[]>}
 */
const SHADES = {
	thread: [220, 12, 85, 0, 0],
	user: [22, 92, 64, 24, 8],
	kernel: [204, 74, 68, 16, 12],
	jit: [165, 40, 60, 20, 12],
	language: [105, 44, 62, 30, 12],
	cut: [350, 76, 32, 0, 0],
	wait: [262, 62, 82, 0, 0],
};

/**
 * As colour_of() in compare.c.
 * @param {Box} box @returns {string}
 */
function changeColour({ weight, before, tree: { sums } }) {
	const growth = Math.log2(weight / before), change = growth - Math.log2(sums.scale);
	const opposed = change * growth < 0 && Math.abs(growth) > Math.log2(1.1);
	const full = change > 0 ? (opposed ? [176, 128, 224] : [238, 80, 80]) :
		opposed ? [232, 192, 48] : [80, 159, 238];

	return `rgb(${full.map(part => 238 + (part - 238) * Math.min(Math.abs(change), 1))})`;
}

/** @param {Box} box @param {boolean} faded @returns {string[]} its colour, and that of its text */
function coloursOf(box, faded) {
	const [hue, saturation, lightness, hues, lights] = SHADES[box.label.kind];
	const hash = hashOf(box.label.text.slice(0, 64)), compares = box.tree.sums.compares;

	if (faded)
		return darkMode.matches ? [`hsl(${hue} ${compares ? 0 : 18}% 25%)`, "#dfe3e8"] :
			[`hsl(${hue} ${compares ? 0 : saturation / 2}% 90%)`, "#3a3f46"];
	if (compares && box.label.kind !== "cut")
		return [changeColour(box), DARK_INK];
	return [`hsl(${hue + hues * (hash % 97) / 97} ${saturation}% ` +
		`${lightness + lights * (hash % 13) / 13}%)`, box.label.kind === "cut" ? "#fff" :
		DARK_INK];
}

/**
 * As label_with_guesses().
 * @param {Label} label @param {number} guessed @param {Amount} of
 */
function withGuesses(label, guessed, of) {
	const share = guessed && guessed / (of.weight + of.before);

	if (share > 1 - 1e-9)
		return `? ${label.text}`;
	return share ?
		`${label.text} [${Math.max(1, Math.min(Math.round(100 * share), 99))}% guessed]` :
		label.text;
}

/** @param {Focus} focus */
const titleOf = ({ box, from, to }) => to ? `${to - from} narrow frame${to - from > 1 ? "s" : ""}` :
	withGuesses(box.label, box.guessed, box);

/** @param {Focus} focus @returns {Amount} */
function amountOf({ box, from, to }) {
	return !to ? box : box.children.slice(from, to).reduce((sum, child) =>
		({ weight: sum.weight + child.weight, before: sum.before + child.before }),
		nothing());
}

/** @param {Focus} focus @returns {Int32Array} */
function stacksOf({ box, from, to }) {
	/** @param {number} end */
	const upTo = end => box.children.slice(0, end).reduce((sum, child) => sum + child.count, 0);

	return to ? box.stacks.subarray(upTo(from), upTo(to)) : box.stacks;
}

/**
 * Clears a canvas.
 * @param {HTMLCanvasElement} canvas
 */
function freshContext(canvas) {
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

	canvas.width = canvas.clientWidth * devicePixelRatio;
	canvas.height = canvas.clientHeight * devicePixelRatio;
	context.scale(devicePixelRatio, devicePixelRatio);
	return context;
}

/** @returns {HTMLCanvasElement} a tile of the stripes that mark a guess */
function stripeTile() {
	const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
	const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));

	context.fillStyle = "#0005";
	for (let i = 0; i < 6; i++)
		context.fillRect(i, 5 - i, 1, 1);
	return tile;
}

/* The canvas is only as tall as the window on it, however deep the stacks are. */
class FlameGraph {
	/**
	 * @param {HTMLCanvasElement} canvas @param {HTMLCanvasElement} strip
	 * @param {HTMLElement} spacer
	 */
	constructor(canvas, strip, spacer) {
		this.canvas = canvas;
		this.strip = strip;
		this.spacer = spacer;
		this.scroller = /** @type {HTMLElement} */ (canvas.parentElement);
		this.stripes = stripeTile();
		/** @type {Cell[][]} by depth */
		this.levels = [];
		this.focusDepth = 0;
		/** @type {?Matches} */
		this.matches = null;
		/** By pixel column, the depth of the deepest match. */
		this.matchDepths = new Int32Array(0);
		/** @type {?Label} is outlined wherever it is */
		this.chosen = null;
		/** @type {?Cell} where the keyboard is */
		this.cursor = null;
	}

	/**
	 * @param {Cell[]} level gets the children of `parent`, or those from `from` up to `to`
	 * @param {Cell} parent @param {number} scale pixels for each unit of size
	 */
	layOutChildren(level, { box, from, to, x }, scale) {
		const children = box.children, end = to || children.length, depth = box.depth + 1;
		/* Most leaves are rare, so an inverted graph would be all hairlines. */
		const narrowest = box.tree.step > 0 ? 1 : depth > 1 || to ? 2 : 6;

		for (let i = from; i < end;) {
			const first = i;
			let width = children[i++].size * scale;

			if (width >= narrowest) {
				level.push({ box: children[first], from: 0, to: 0, x, width,
					depth });
			} else {
				while (i < end && width < WIDEST_BLOCK)
					width += children[i++].size * scale;
				level.push({ box, from: first, to: i, x, width, depth });
			}
			x += width;
		}
	}

	/**
	 * @param {Focus} focus takes the whole width @param {?Matches} matches
	 * @param {number} width @param {number} height
	 */
	layOut(focus, matches, width, height) {
		const sums = focus.box.tree.sums;
		const scale = width / sums.size(amountOf(focus));
		const cursor = this.cursor;

		this.focusDepth = focus.box.depth + +!!focus.to;
		this.levels = [];
		for (let box = /** @type {?Box} */ (focus.box); box?.size; box = box.parent)
			this.levels[box.depth] =
				[{ box, from: 0, to: 0, x: 0, width, depth: box.depth }];
		for (let open = [{ ...focus, x: 0, width, depth: 0 }]; open.length;) {
			/** @type {Cell[]} */
			const level = [];

			for (const parent of open)
				this.layOutChildren(level, parent, scale);
			if (level.length)
				this.levels.push(level);
			open = level.filter(cell => !cell.to);
		}
		this.cursor = this.levels[cursor?.depth ?? 0]?.find(({ box, from }) =>
			box === cursor?.box && from === cursor.from) ??
			this.levels[this.focusDepth]?.[0];
		this.spacer.style.height =
			`${Math.max(0, this.levels.length * ROW_HEIGHT - height)}px`;

		this.matches = matches;
		this.matchDepths = new Int32Array(Math.ceil(width) + 2);
		let x = 0;

		for (const stack of matches ? stacksOf(focus) : []) {
			const end = x +
				(sums.weight[stack] + sums.before[stack] * sums.scale) * scale;
			const depth = matches?.last[stack] ?? 0;

			for (let column = Math.floor(x + 1e-6); depth && column < end; column++)
				this.matchDepths[column] = Math.max(this.matchDepths[column],
					depth);
			x = end;
		}
	}

	/**
	 * Scrolls no more than it takes to show a row and some below it.
	 * @param {number} depth
	 */
	reveal(depth) {
		const top = Math.max(0, depth - 2) * ROW_HEIGHT;
		const bottom = (depth + 4) * ROW_HEIGHT - this.canvas.clientHeight;

		this.scroller.scrollTop = Math.min(top, Math.max(bottom, this.scroller.scrollTop));
	}

	/**
	 * Marks the columns from `x` to `end` that have a match at this depth or deeper.
	 * @param {CanvasRenderingContext2D} context @param {number} depth
	 * @param {number} x @param {number} end @param {number} y @param {number} height
	 */
	markMatches(context, depth, x, end, y, height) {
		context.fillStyle = MATCH_COLOUR;
		for (let column = Math.floor(x); column < end; column++)
			if (this.matchDepths[column] >= depth)
				context.fillRect(Math.min(column, this.canvas.clientWidth - 2), y,
					2, height);
	}

	draw() {
		const context = freshContext(this.canvas), top = this.scroller.scrollTop;
		const last = Math.ceil((top + this.canvas.clientHeight) / ROW_HEIGHT);

		context.font = "11px ui-monospace, Menlo, Consolas, monospace";
		context.textBaseline = "middle";
		const columnWidth = context.measureText("m").width;

		for (const level of this.levels.slice(Math.floor(top / ROW_HEIGHT), last)) {
			for (const cell of level)
				this.drawCell(context, cell, cell.depth * ROW_HEIGHT - top,
					columnWidth);
			/* Last, since a mark can be wider than its block. */
			for (const { depth, x, width } of level.filter(cell => cell.to))
				this.markMatches(context, depth, x, x + width,
					depth * ROW_HEIGHT - top,
					ROW_HEIGHT - 1);
		}
		this.markMatches(freshContext(this.strip), 1, 0, this.strip.clientWidth, 0,
			this.strip.clientHeight);
	}

	/**
	 * @param {CanvasRenderingContext2D} context @param {Cell} cell
	 * @param {number} y @param {number} columnWidth
	 */
	drawCell(context, cell, y, columnWidth) {
		const { box, to, depth } = cell, x = Math.round(cell.x), height = ROW_HEIGHT - 1;
		const width = Math.round(cell.x + cell.width) - x - +(cell.width > 3);
		const columns = Math.floor((width - 6) / columnWidth);
		const [fill, ink] = to ?
			(darkMode.matches ? ["#39404a", "#dfe3e8"] : ["#e3e6ea", "#3a3f46"]) :
			this.matches?.byLabel[box.label.id] ? [MATCH_COLOUR, DARK_INK] :
				coloursOf(box, depth < this.focusDepth || !!this.matches);
		const hasCursor = cell === this.cursor && this.scroller.matches(":focus-visible");

		context.fillStyle = fill;
		context.fillRect(x, y, width, height);
		if (!to && box.tree.sums.event.wall && !box.tree.sums.compares) {
			context.fillStyle = WAIT_COLOUR;
			context.fillRect(x, y + height - 3, width * box.waiting / box.weight, 3);
		}
		if (!to && box.guessed) {
			context.fillStyle = context.createPattern(this.stripes, "repeat") ?? fill;
			context.fillRect(x, y, width * box.guessed / (box.weight + box.before),
				height);
		}
		if (hasCursor || (!to && box.label === this.chosen)) {
			context.strokeStyle = darkMode.matches ? "#fff" : "#000";
			context.lineWidth = hasCursor ? 3 : 1;
			context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 1, 1), height - 1);
		}
		if (columns < 3)
			return;
		const text = titleOf(cell);

		context.fillStyle = ink;
		context.fillText(text.length > columns ? `${text.slice(0, columns - 1)}…` : text,
			x + 4, y + ROW_HEIGHT / 2, width - 5);
	}

	/** @param {number} depth @param {number} x @returns {Cell|undefined} */
	cellAt(depth, x) {
		return this.levels[depth]?.find(cell => x >= cell.x && x < cell.x + cell.width);
	}

	/** @param {MouseEvent} event */
	cellUnder({ offsetX, offsetY }) {
		return this.cellAt(Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT),
			offsetX);
	}

	/** @param {string} key @returns {boolean} whether it is one that moves the cursor */
	moveCursor(key) {
		if (!this.cursor || !key.startsWith("Arrow"))
			return false;
		const { depth, x, width } = this.cursor, level = this.levels[depth];
		const inside = x + Math.min(width / 2, 0.01);
		const next = key === "ArrowUp" ? this.cellAt(depth - 1, inside) :
			key === "ArrowDown" ? this.cellAt(depth + 1, inside) :
				level[level.indexOf(this.cursor) + (key === "ArrowLeft" ? -1 : 1)];

		this.cursor = next ?? this.cursor;
		this.reveal(this.cursor.depth);
		this.draw();
		return true;
	}
}

/**
 * @param {HTMLCanvasElement} canvas @param {Sums} sums
 * @param {{from: number, to: number}} selected
 */
function drawTimeline(canvas, { bySlice: weights, waitingBySlice }, { from, to }) {
	const context = freshContext(canvas), most = Math.max(...weights);
	const step = canvas.clientWidth / weights.length, height = canvas.clientHeight;

	weights.forEach((weight, slice) => {
		const bar = weight && Math.max(1, (height - 6) * weight / most);
		const waiting = weight && bar * waitingBySlice[slice] / weight;
		const isSelected = slice >= from && slice < to, width = Math.max(1, step - 1);

		context.fillStyle = isSelected ? "#f6a04a" : "#8886";
		context.fillRect(slice * step, height - bar + waiting, width, bar - waiting);
		context.fillStyle = isSelected ? WAIT_COLOUR : "#8884";
		context.fillRect(slice * step, height - bar, width, waiting);
	});
}

/** @param {number} seconds @param {number} width @returns {{at: number, text: string}[]} */
function axisTicks(seconds, width) {
	const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500].map(ms => ms / 1000).concat(
		[1, 2, 5, 10, 20],
		[1, 2, 5, 10, 20, 60, 120, 240, 720].map(minutes => 60 * minutes));
	const least = seconds * 70 / width;
	const step = steps.find(step => step >= least) ?? 86400 * Math.ceil(least / 86400);
	const [unit, name] = step >= 3600 ? [3600, "h"] : step >= 60 ? [60, "min"] : [1, "s"];

	return Array.from({ length: Math.ceil((seconds - least / 1.5) / step) }, (_, i) =>
		({ at: i * step / seconds, text: `${+(i * step / unit).toFixed(3)} ${name}` }));
}
