// SPDX-License-Identifier: GPL-2.0
/* Sums over the samples that are selected: call trees, functions, lines and search matches. */

/**
 * @typedef {{series: number, threads: ?Set<number>, group: ?Set<number>, from: number, to: number,
 *	state: string, compares: boolean, absolute: boolean}} Selected slices up to but not
 *	including `to`
 * @typedef {{weight: number, before: number}} Amount `before` is 0 but in a comparison
 * @typedef {{label: Label, self: Amount, total: Amount, guessed: number, site?: Site}} Entry
 */

/** @returns {Amount} */
const nothing = () => ({ weight: 0, before: 0 });

/* In a comparison, `weight` is that of the second side. */
class Sums {
	/** @param {Profile} profile @param {Series} event @param {Selected} selected */
	constructor(profile, event,
		{ series, threads, group, from, to, state, compares, absolute }) {
		const rows = profile.rows, states = this.states = profile.states;
		const isWanted = STATES.map(name =>
			!state || state === name || (state === "waiting" && name !== "running"));
		/* A wait is one sample however many slices it spans. */
		const quality = event.unit === "time" ? rows.weight : rows.samples;

		this.weight = new Float64Array(profile.nrStacks);
		this.before = new Float64Array(profile.nrStacks);
		this.all = nothing();
		this.bySlice = new Float64Array(profile.nrSlices);
		this.waitingBySlice = new Float64Array(profile.nrSlices);
		this.byState = STATES.map(() => 0);
		this.byThread = new Float64Array(profile.nrThreads);
		this.byVerdict = VERDICTS.map(() => 0);
		for (let row = 0; row < profile.nrRows; row++) {
			const weight = rows.weight[row], slice = rows.slice[row];
			const inTime = slice >= from && slice < to, own = states[rows.stack[row]];

			if (compares && !rows.series[row]) {
				this.before[rows.stack[row]] += weight;
				this.all.before += weight;
			}
			if (rows.series[row] !== series || !isWanted[own])
				continue;
			if (inTime)
				this.byThread[rows.thread[row]] += weight;
			if ((threads && !threads.has(rows.thread[row])) ||
				(group && !group.has(rows.thread[row])))
				continue;
			this.bySlice[slice] += weight;
			this.waitingBySlice[slice] += own ? weight : 0;
			if (!inTime)
				continue;
			this.weight[rows.stack[row]] += weight;
			this.all.weight += weight;
			this.byVerdict[rows.verdict[row]] += quality[row];
			this.byState[own] += weight;
		}
		this.event = event;
		this.compares = compares;
		this.absolute = absolute;
		/** Makes a weight from before comparable with one from after. */
		this.scale = absolute || !compares ? 1 : this.all.weight / this.all.before;
		this.stacks = Int32Array.from({ length: profile.nrStacks }, (_, stack) => stack)
			.filter(stack => this.weight[stack] || this.before[stack]);
	}

	/**
	 * What a box is as wide as.
	 * @param {Amount} amount
	 */
	size(amount) {
		return amount.weight + amount.before * this.scale;
	}

	/**
	 * In share; or in amount, as a share of all before.
	 * @param {Amount} amount
	 */
	change(amount) {
		return (amount.weight - amount.before * this.scale) /
			(this.all.before * this.scale);
	}

	/** @param {Iterable<number>} threads */
	ofThreads(threads) {
		return [...threads].reduce((sum, thread) => sum + this.byThread[thread], 0);
	}

	/** @param {Amount} amount @param {number} stack */
	add(amount, stack) {
		amount.weight += this.weight[stack];
		amount.before += this.before[stack];
	}
}

/**
 * A call tree that follows each stack from an anchor, toward its leaf or toward its root.
 * @typedef {{paths: Paths, sums: Sums, step: number, anchors: Int32Array,
 *	slots: Int32Array, scratch: Int32Array}} Tree
 */

/* A box finds its children when it is first drawn, so the cost follows what is on screen. */
class Box {
	/** @param {Tree} tree @param {?Box} parent @param {Label} label */
	constructor(tree, parent, label) {
		this.tree = tree;
		this.parent = parent;
		this.label = label;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.weight = 0;
		this.before = 0;
		this.guessed = 0;
		this.waiting = 0;
		this.count = 0;
		/** A part of its parent's, which are in the order of the children. */
		this.stacks = tree.anchors;
		/** @type {?Box[]} */
		this.found = null;
	}

	get size() {
		return this.tree.sums.size(this);
	}

	/** @returns {Box[]} the widest first */
	get children() {
		return this.found ??= this.findChildren();
	}

	/** @returns {Box[]} */
	findChildren() {
		const { paths: { start, steps, labels }, sums, step, anchors, slots,
			scratch } = this.tree;
		const stacks = this.stacks, offset = step * this.depth;
		/** @type {Box[]} */
		const children = [];
		/**
		 * The step after this box, or -1.
		 * @param {number} stack
		 */
		const next = stack => {
			const at = anchors[stack] + offset;

			return at >= start[stack] && at < start[stack + 1] ? steps[at] : -1;
		};

		for (let i = 0; i < stacks.length; i++) {
			const stack = stacks[i], found = next(stack);

			if (found < 0)
				continue;
			slots[found >> 1] ||= children.push(new Box(this.tree, this,
				labels[found >> 1]));
			const child = children[slots[found >> 1] - 1];

			child.weight += sums.weight[stack];
			child.before += sums.before[stack];
			child.waiting += sums.states[stack] ? sums.weight[stack] : 0;
			child.count++;
			if (found & 1)
				child.guessed += sums.weight[stack] + sums.before[stack];
		}
		children.sort((a, b) => b.size - a.size || (a.label.text < b.label.text ? -1 : 1));

		let end = 0;

		for (const child of children) {
			slots[child.label.id] = end;
			child.stacks = stacks.subarray(end, end += child.count);
		}
		if (children.length && children[0].count < stacks.length) {
			for (let i = 0; i < stacks.length; i++) {
				const found = next(stacks[i]);

				scratch[found < 0 ? end++ : slots[found >> 1]++] = stacks[i];
			}
			stacks.set(scratch.subarray(0, stacks.length));
		}
		for (const child of children)
			slots[child.label.id] = 0;
		return children;
	}
}

/**
 * The tree of all stacks; or of the callers of a function's outermost call, or the callees of its
 * innermost, so that recursion counts once.
 * @param {Paths} paths @param {Sums} sums @param {boolean} towardRoot @param {Label} label
 */
function growTree(paths, sums, towardRoot, label = ALL) {
	const { start, steps } = paths, step = towardRoot ? -1 : 1;
	const anchors = new Int32Array(start.length);
	const stacks = sums.stacks.filter(stack => {
		const first = start[stack], last = start[stack + 1] - 1;

		anchors[stack] = towardRoot ? last : first;
		if (label === ALL)
			return true;
		for (let at = towardRoot ? first : last; at >= first && at <= last; at -= step) {
			anchors[stack] = at + step;
			if (steps[at] >> 1 === label.id)
				return true;
		}
		return false;
	});
	const root =
		new Box({ paths, sums, step, anchors, slots: new Int32Array(paths.labels.length),
		scratch: new Int32Array(stacks.length) }, null, label);

	root.stacks = stacks;
	for (const stack of stacks) {
		sums.add(root, stack);
		root.waiting += sums.states[stack] ? sums.weight[stack] : 0;
	}
	return root;
}

/**
 * As path_owner().
 * @param {Paths} paths @param {number} first @param {number} leaf @returns {number} a step's place
 */
function blamedStep({ steps, labels }, first, leaf) {
	let owner = first;

	for (let at = first; at <= leaf; at++) {
		const blame = labels[steps[at] >> 1].blame, best = labels[steps[owner] >> 1].blame;

		if (blame === BLAME_SCHEDULER)
			return best === BLAME_NONE ? at : owner;
		if (blame >= best)
			owner = at;
	}
	return owner;
}

/** @param {Paths} paths @param {Sums} sums @param {Int32Array} stacks @returns {Entry[]} */
function weighFunctions(paths, sums, stacks) {
	const { start, steps, labels } = paths;
	const [weight, before, guessed] = [0, 1, 2].map(() => new Float64Array(labels.length));
	const lastStack = new Int32Array(labels.length).fill(-1), self = labels.map(nothing);

	for (const stack of stacks) {
		const own = sums.weight[stack], earlier = sums.before[stack];
		let leaf = start[stack + 1] - 1;

		for (let at = start[stack]; at <= leaf; at++) {
			const id = steps[at] >> 1;

			if (lastStack[id] === stack)
				continue;
			lastStack[id] = stack;
			weight[id] += own;
			before[id] += earlier;
			guessed[id] += (steps[at] & 1) * (own + earlier);
		}
		if (leaf > start[stack] && labels[steps[leaf] >> 1].kind === "wait")
			leaf--;
		if (leaf > start[stack] && (sums.states[stack] || sums.event.blames))
			leaf = blamedStep(paths, start[stack], leaf);
		if (leaf >= start[stack])
			sums.add(self[steps[leaf] >> 1], stack);
	}
	return labels.map((label, id) => ({ label, self: self[id], guessed: guessed[id],
		total: { weight: weight[id], before: before[id] } }))
		.filter(({ label, self, total }) => sums.size(self) ||
			(sums.size(total) && label.kind !== "thread" && label.kind !== "wait"));
}

/**
 * @param {Profile} profile @param {Paths} paths @param {Sums} sums @param {Int32Array} stacks
 * @returns {Entry[]} the lines that samples are put down to; their totals are not worked out
 */
function weighLines(profile, paths, sums, stacks) {
	/** @type {Map<string, Entry>} */
	const byPlace = new Map();
	/** @type {Entry[]} */
	const bySite = [];

	for (const stack of stacks) {
		const number = paths.hotSite[stack] - 1, site = profile.sites[number];

		if (!site)
			continue;
		if (!bySite[number]) {
			const place = `${site.label.id} ${site.line} ${site.file?.name}`,
				self = nothing();

			bySite[number] = byPlace.get(place) ??
				{ label: site.label, site, self, total: self, guessed: 0 };
			byPlace.set(place, bySite[number]);
		}
		sums.add(bySite[number].self, stack);
		bySite[number].guessed += +site.guessed * (sums.weight[stack] + sums.before[stack]);
	}
	return [...byPlace.values()];
}

/**
 * @param {Profile} profile @param {Paths} paths @param {Sums} sums @param {SourceFile} file
 * @returns {Map<number, {self: number, total: number}>} by line
 */
function weighFile(profile, paths, sums, file) {
	const lines = new Map();
	const byFrame = profile.frames.map(({ sites }) => sites.filter(site => site.file === file)
		.map(({ line }) => lines.get(line) ??
			lines.set(line, { self: 0, total: 0, lastStack: -1 }).get(line)));

	profile.forEachStack((frames, length, stack) => {
		const weight = sums.weight[stack], hot = profile.sites[paths.hotSite[stack] - 1];

		for (let i = 0; weight && i < length; i++) {
			for (const line of byFrame[frames[i]]) {
				line.total += line.lastStack === stack ? 0 : weight;
				line.lastStack = stack;
			}
		}
		if (hot?.file === file)
			lines.get(hot.line).self += weight;
	});
	return lines;
}

/**
 * Text, or /regex/flags; against the function, and its file.
 * @param {string} query
 */
function matcher(query) {
	const [, source, flags] = query.match(/^\/(.+)\/([dgimsuy]*)$/) ?? [];
	const pattern = source && new RegExp(source, flags.replace(/[gy]/g, ""));
	const lower = query.toLowerCase();
	/** @param {string} text */
	const test = text => pattern ? pattern.test(text) : text.toLowerCase().includes(lower);

	return (/** @type {Label} */ label) => test(label.text) || test(bareName(label)) ||
		test((source ?? query).includes("/") ? label.file : baseName(label.file));
}

/* Where a search matches in a tree. */
class Matches {
	/** @param {Box} root @param {string} query */
	constructor(root, query) {
		const { paths: { start, steps, labels }, sums, step, anchors } = root.tree;

		this.root = root;
		this.byLabel = Uint8Array.from(labels.map(matcher(query)), Number);
		/** By stack, the depths of its first and last match, or 0. */
		this.first = new Int32Array(anchors.length);
		this.last = new Int32Array(anchors.length);
		this.amount = nothing();
		for (const stack of sums.stacks) {
			const length = start[stack + 1] - start[stack];

			for (let depth = 1, at = anchors[stack]; depth <= length; depth++,
				at += step) {
				if (!this.byLabel[steps[at] >> 1])
					continue;
				this.first[stack] ||= depth;
				this.last[stack] = depth;
			}
			if (this.first[stack])
				sums.add(this.amount, stack);
		}
		/** @type {?{stack: number, size: number}[]} */
		this.found = null;
	}

	/** The boxes that match and are under no other that does, the widest first. */
	get places() {
		if (this.found)
			return this.found;
		const { paths: { steps }, sums, step, anchors } = this.root.tree,
			byPath = new Map();

		for (const stack of sums.stacks.filter(stack => this.first[stack])) {
			let high = 1, low = 1;

			for (let i = 0, at = anchors[stack]; i < this.first[stack]; i++,
				at += step) {
				high = Math.imul(high ^ steps[at] >> 1, 0x9e3779b1) +
					(high >>> 15) | 0;
				low = Math.imul(low + (steps[at] >> 1), 0x85ebca6b) ^ low >>> 13;
			}
			const path = high * 2 ** 21 + (low >>> 11);

			if (!byPath.has(path))
				byPath.set(path, { stack, size: 0 });
			byPath.get(path).size += sums.weight[stack] +
				sums.before[stack] * sums.scale;
		}
		return this.found = [...byPath.values()].sort((a, b) => b.size - a.size);
	}

	/** @param {number} place @returns {Label[]} from the root to that box */
	pathTo(place) {
		const { paths: { steps, labels }, step, anchors } = this.root.tree;
		const stack = this.places[place].stack;

		return Array.from({ length: this.first[stack] },
			(_, depth) => labels[steps[anchors[stack] + step * depth] >> 1]);
	}
}
