// SPDX-License-Identifier: GPL-2.0
/* Draws the flame graph and the timeline. */

const ROW_HEIGHT = 18;
const NARROWEST = 0.4;
const MATCH_COLOUR = "#e679f0";
/* Hue, saturation and lightness; and how far a name moves the hue and the lightness. */
const SHADES = {
	thread: [220, 12, 85, 0, 0],
	user: [22, 92, 64, 24, 8],
	kernel: [204, 74, 68, 16, 12],
	jit: [165, 40, 60, 20, 12],
	language: [105, 44, 62, 30, 12],
	cut: [350, 76, 32, 0, 0],
	wait: [262, 62, 82, 0, 0],
};

/** @param {Label} label @returns {string} */
function colourOf(label) {
	const [hue, saturation, lightness, hues, lights] = SHADES[label.kind];
	let hash = 0;

	for (let i = 0; i < Math.min(label.text.length, 64); i++)
		hash = (hash * 31 + label.text.charCodeAt(i)) % 9973;
	return `hsl(${hue + hues * (hash % 97) / 97} ${saturation}% ` +
		`${label.guessed ? 86 : lightness + lights * (hash % 13) / 13}%)`;
}

/** Clears a canvas. @param {HTMLCanvasElement} canvas @returns {CanvasRenderingContext2D} */
function freshContext(canvas) {
	const context = canvas.getContext("2d");

	canvas.width = canvas.clientWidth * devicePixelRatio;
	canvas.height = canvas.clientHeight * devicePixelRatio;
	context.scale(devicePixelRatio, devicePixelRatio);
	return context;
}

/** @returns {HTMLCanvasElement} a tile of the stripes that mark a guess */
function stripeTile() {
	const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
	const context = tile.getContext("2d");

	context.fillStyle = "#0005";
	for (let i = 0; i < 6; i++)
		context.fillRect(i, 5 - i, 1, 1);
	return tile;
}

/* The canvas is only as tall as the window on it, however deep the stacks are. */
class FlameGraph {
	/** @param {HTMLCanvasElement} canvas @param {HTMLElement} spacer */
	constructor(canvas, spacer) {
		this.canvas = canvas;
		this.spacer = spacer;
		this.scroller = canvas.parentElement;
		this.stripes = stripeTile();
		/** @type {{box: Box, x: number, width: number}[][]} by depth */
		this.levels = [];
		/** @type {?boolean[]} by label */
		this.matches = null;
	}

	/** @param {Box} focus takes the whole width */
	layOut(focus) {
		const width = this.canvas.clientWidth, scale = width / focus.weight;

		this.focus = focus;
		this.levels = [];
		for (let box = focus; box; box = box.parent)
			this.levels[box.depth] = [{ box, x: 0, width }];
		for (let level = this.levels[focus.depth]; level.length;) {
			const next = [];

			for (let { box: parent, x } of level) {
				for (const box of parent.children) {
					if (box.weight * scale >= NARROWEST)
						next.push({ box, x, width: box.weight * scale });
					x += box.weight * scale;
				}
			}
			this.levels.push(level = next);
		}
		this.spacer.style.height =
			`${Math.max(0, this.levels.length * ROW_HEIGHT - this.canvas.clientHeight)}px`;
		this.draw();
	}

	draw() {
		const context = freshContext(this.canvas), top = this.scroller.scrollTop;
		const first = Math.floor(top / ROW_HEIGHT);
		const last = Math.ceil((top + this.canvas.clientHeight) / ROW_HEIGHT);

		context.font = "11px ui-monospace, Menlo, Consolas, monospace";
		context.textBaseline = "middle";
		this.columnWidth = context.measureText("m").width;
		this.pattern = context.createPattern(this.stripes, "repeat");
		for (const level of this.levels.slice(first, last))
			for (const { box, x, width } of level)
				this.drawBox(context, box, x, box.depth * ROW_HEIGHT - top, width);
	}

	/**
	 * @param {CanvasRenderingContext2D} context @param {Box} box
	 * @param {number} x @param {number} y @param {number} width
	 */
	drawBox(context, { label, depth }, x, y, width) {
		const columns = Math.floor((width - 7) / this.columnWidth);
		const shape = [x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1];
		const matched = this.matches?.[label.id];

		context.globalAlpha = depth < this.focus.depth || (this.matches && !matched) ? 0.55 : 1;
		context.fillStyle = matched ? MATCH_COLOUR : label.colour ??= colourOf(label);
		context.fillRect(...shape);
		if (label.guessed) {
			context.fillStyle = this.pattern;
			context.fillRect(...shape);
		}
		if (columns < 3)
			return;
		context.fillStyle = label.kind === "cut" && !matched ? "#fff" : "#1a1a1a";
		context.fillText(label.text.length > columns ? `${label.text.slice(0, columns - 1)}…` :
			label.text, x + 4, y + ROW_HEIGHT / 2, width - 6);
	}

	/** @param {MouseEvent} event @returns {Box|undefined} */
	boxAt({ offsetX, offsetY }) {
		const level = this.levels[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];

		return level?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
	}
}

/** @param {HTMLCanvasElement} canvas @param {Float64Array} weights @param {Selected} selected */
function drawTimeline(canvas, weights, { from, to }) {
	const context = freshContext(canvas), most = Math.max(...weights);
	const step = canvas.clientWidth / weights.length, height = canvas.clientHeight;

	weights.forEach((weight, slice) => {
		const bar = weight && Math.max(1, (height - 6) * weight / most);

		context.fillStyle = slice >= from && slice < to ? "#f6a04a" : "#8884";
		context.fillRect(slice * step, height - bar, Math.max(1, step - 1), bar);
	});
}
