// SPDX-License-Identifier: GPL-2.0
/* The profile that html.c and html_pack.c wrote, in typed arrays. */

/**
 * @typedef {{id: number, text: string, file: string, kind: string, blame: number}} Label
 * @typedef {{label: Label, guessed: boolean, file: ?SourceFile, line: number}} Site
 * @typedef {{views: number, nrPlain: number, sites: Site[]}} Frame
 * @typedef {{name: string, warning: string, text: Object<string, string>}} SourceFile
 * @typedef {{event: string, subtitle: string, unit: string, weightUnit: string, count: number,
 *	weight: number, lost: number, wall: number, blames: number, caveats: string[]}} Series
 * @typedef {{title: string, frames: string, inverted: number, inlined: number, lines: number,
 *	compares: number, absolute: number, sliceLength: number, series: Series[],
 *	labels: [string, string, number, number][], groups: string[], files: SourceFile[],
 *	threads: [string, number, number, ...number[]][], samples: string}} PageData
 */

/* As enum label_kind, enum verdict, enum view, enum thread_state and enum blame_rank. */
const KINDS = ["thread", "user", "kernel", "jit", "cut", "wait", "language"];
const VERDICTS = ["whole", "guessed", "nouser", "cut"];
const VIEWS = ["mixed", "runtime", "native"];
const STATES = ["running", "runnable", "asleep"];
const BLAME_NONE = 0, BLAME_SCHEDULER = 1;

/** @type {Label} */
const ALL = { id: -1, text: "all", file: "", kind: "thread", blame: BLAME_NONE };

/** @param {string} text @returns {number} */
function hashOf(text) {
	let hash = 0x811c9dc5;

	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
	return hash >>> 0;
}

/**
 * What stands for it in the address, also once the page is written anew.
 * @param {Label} label
 */
const keyOf = label => hashOf(`${label.text}\n${label.file}`).toString(36);
/** @param {Label} label */
const bareName = label => label.text.replace(/_\[(k|j|i|py|java|js)\]$/, "");
/** @param {string} path */
const baseName = path => path.slice(path.lastIndexOf("/") + 1);

/** @param {string} base64 @returns {Promise<Uint8Array>} */
async function inflate(base64) {
	const text = atob(base64), bytes = new Uint8Array(text.length);

	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	const inflater = new (/** @type {any} */ (window).DecompressionStream)("deflate");

	return new Uint8Array(await new Response(new Blob([bytes]).stream().pipeThrough(inflater))
		.arrayBuffer());
}

class Varints {
	/** @param {Uint8Array} bytes @param {number} at */
	constructor(bytes, at) {
		this.bytes = bytes;
		this.at = at;
	}

	/** @returns {number} */
	next() {
		let byte = this.bytes[this.at++], number = byte & 0x7f;

		for (let scale = 0x80; byte & 0x80; scale *= 0x80) {
			byte = this.bytes[this.at++];
			number += (byte & 0x7f) * scale;
		}
		return number;
	}
}

/* Its stacks stay packed, and are unpacked for each pass over them. */
class Profile {
	/** @param {PageData} data @param {Uint8Array} bytes */
	constructor(data, bytes) {
		const input = new Varints(bytes, 0);

		this.bytes = bytes;
		this.nrThreads = data.threads.length;
		/** @type {Label[]} */
		this.labels = data.labels.map(([text, file, kind, blame], id) =>
			({ id, text, file, kind: KINDS[kind], blame }));
		/** @type {Site[]} */
		this.sites = Array.from({ length: input.next() }, () => ({
			label: this.labels[input.next()], guessed: !!input.next(),
			file: data.files[input.next() - 1] ?? null, line: input.next(),
		}));
		/** @type {Frame[]} */
		this.frames = Array.from({ length: input.next() }, () => ({
			views: input.next(), nrPlain: input.next(),
			sites: Array.from({ length: input.next() }, () => this.sites[input.next()]),
		}));
		this.nrStacks = input.next();
		this.stacksAt = input.at;
		/** By stack, 1 + the site of its hot line: with languages, and without. */
		this.hotSites = [new Int32Array(this.nrStacks), new Int32Array(this.nrStacks)];
		/** By stack, its place in STATES. */
		this.states = new Uint8Array(this.nrStacks);
		input.at = this.forEachStack((frames, length, stack) => {
			const last = length ? this.frames[frames[length - 1]].sites[0].label : ALL;

			if (last.kind === "wait")
				this.states[stack] = STATES.indexOf(last.text.slice(1, -1));
		});

		const count = this.nrRows = input.next();
		const rows = this.rows = {
			stack: new Int32Array(count), series: new Uint8Array(count),
			thread: new Int32Array(count), slice: new Uint8Array(count),
			verdict: new Uint8Array(count), samples: new Float64Array(count),
			weight: new Float64Array(count),
		};
		const columns = Object.values(rows);

		this.nrSlices = 1;
		for (let row = 0; row < count; row++) {
			for (const column of columns)
				column[row] = input.next();
			rows.stack[row] += row && rows.stack[row - 1];
			this.nrSlices = Math.max(this.nrSlices, rows.slice[row] + 1);
		}
	}

	/**
	 * @param {function(number[], number, number): void} visit gets frames, count and stack
	 * @returns {number} where the stacks end
	 */
	forEachStack(visit) {
		const input = new Varints(this.bytes, this.stacksAt);
		/** @type {number[]} */
		const frames = [];

		for (let stack = 0; stack < this.nrStacks; stack++) {
			let length = input.next();

			for (let more = input.next(); more; more--)
				frames[length++] = input.next() | 0;
			this.hotSites[0][stack] = input.next();
			this.hotSites[1][stack] = input.next();
			visit(frames, length, stack);
		}
		return input.at;
	}
}

/* Every stack as one choice of frames shows it. A step is twice a label, plus 1 for a guess. */
class Paths {
	/** @param {Profile} profile @param {string} view @param {boolean} inlined */
	constructor(profile, view, inlined) {
		const every = profile.frames.map(({ nrPlain, sites }) => sites
			.slice(0, inlined ? Infinity : nrPlain).map(site =>
			2 * site.label.id + +site.guessed));
		const shown = profile.frames.map(({ views }, frame) =>
			views >> VIEWS.indexOf(view) & 1 ? every[frame] : []);
		const isLanguage = profile.frames.map(({ sites }) =>
			sites[0].label.kind === "language");
		/**
		 * As stack_view().
		 * @param {number[]} frames @param {number} length
		 */
		const stepsFor = (frames, length) => {
			for (let i = 0; view === "runtime" && i < length; i++)
				if (isLanguage[frames[i]])
					return shown;
			return view === "runtime" ? every : shown;
		};
		const start = this.start = new Int32Array(profile.nrStacks + 1);

		profile.forEachStack((frames, length, stack) => {
			const byFrame = stepsFor(frames, length);
			let end = start[stack];

			for (let i = 0; i < length; i++)
				end += byFrame[frames[i]].length;
			start[stack + 1] = end;
		});
		const steps = this.steps = profile.labels.length < 0x8000 ?
			new Uint16Array(start[profile.nrStacks]) :
			new Uint32Array(start[profile.nrStacks]);

		profile.forEachStack((frames, length, stack) => {
			const byFrame = stepsFor(frames, length);

			for (let i = 0, at = start[stack]; i < length; i++)
				for (let own = byFrame[frames[i]], j = 0; j < own.length; j++)
					steps[at++] = own[j];
		});
		this.labels = profile.labels;
		this.hotSite = profile.hotSites[+(view === "native")];
	}
}
