// SPDX-License-Identifier: GPL-2.0
/* The profile that html.c wrote, and the sums over the part of it that is selected. */

/**
 * @typedef {{id: number, text: string, file: string, kind: string, guessed: boolean}} Label
 * @typedef {{label: Label, self: number, total: number}} FunctionWeight
 * @typedef {{threads: ?Set<number>, from: number, to: number}} Selected slices, up to but not `to`
 */

/* As enum label_kind and enum verdict. */
const KINDS = ["thread", "user", "kernel", "jit", "cut", "wait", "language"];
const VERDICTS = ["whole", "guessed", "nouser", "cut"];
const [ROW_NODE, ROW_THREAD, ROW_SLICE, ROW_VERDICT, ROW_SAMPLES, ROW_WEIGHT, ROW_SIZE] =
	Array(7).keys();

/** @type {Label} */
const ALL = { id: -1, text: "all", file: "", kind: "thread", guessed: false };

/* The call tree, in arrays by node. Node 0 is the root, and parents come before children. */
class Profile {
	/** @param {{nodes: number[], rows: number[], labels: Array[], threads: Array[]}} data */
	constructor(data) {
		this.size = data.nodes.length / 2 + 1;
		this.rows = data.rows;
		this.nrThreads = data.threads.length;
		this.labels = data.labels.map(([text, file, kind, guessed], id) =>
			({ id, text, file, kind: KINDS[kind], guessed: !!guessed }));
		[this.parent, this.label, this.child, this.sibling] =
			Array.from({ length: 4 }, () => new Int32Array(this.size));
		for (let node = 1; node < this.size; node++) {
			const parent = node - data.nodes[2 * node - 2];

			this.parent[node] = parent;
			this.label[node] = data.nodes[2 * node - 1];
			this.sibling[node] = this.child[parent];
			this.child[parent] = node;
		}
		this.outermost = this.findOutermost();
		this.nrSlices = 1;
		for (let row = 0; row < this.rows.length; row += ROW_SIZE)
			this.nrSlices = Math.max(this.nrSlices, this.rows[row + ROW_SLICE] + 1);
	}

	/** @returns {Uint8Array} by node, whether no caller has its label: recursion counts once */
	findOutermost() {
		const outermost = new Uint8Array(this.size);
		const open = new Int32Array(this.labels.length);

		for (let node = this.child[0]; node;) {
			outermost[node] = +!open[this.label[node]]++;
			let next = this.child[node];

			for (; !next && node; node = this.parent[node]) {
				open[this.label[node]]--;
				next = this.sibling[node];
			}
			node = next;
		}
		return outermost;
	}
}

class Sums {
	/** @param {Profile} profile @param {Selected} selected */
	constructor(profile, { threads, from, to }) {
		const rows = profile.rows;

		this.profile = profile;
		this.self = new Float64Array(profile.size);
		this.bySlice = new Float64Array(profile.nrSlices);
		this.byThread = new Float64Array(profile.nrThreads);
		this.byVerdict = VERDICTS.map(() => 0);
		for (let row = 0; row < rows.length; row += ROW_SIZE) {
			const weight = rows[row + ROW_WEIGHT], slice = rows[row + ROW_SLICE];

			if (threads && !threads.has(rows[row + ROW_THREAD]))
				continue;
			this.bySlice[slice] += weight;
			if (slice < from || slice >= to)
				continue;
			this.self[rows[row + ROW_NODE]] += weight;
			this.byThread[rows[row + ROW_THREAD]] += weight;
			this.byVerdict[rows[row + ROW_VERDICT]] += rows[row + ROW_SAMPLES];
		}
		this.total = this.self.slice();
		for (let node = profile.size - 1; node; node--)
			this.total[profile.parent[node]] += this.total[node];
		this.weight = this.total[0];
		this.functions = this.weighFunctions();
	}

	/** @returns {FunctionWeight[]} */
	weighFunctions() {
		const { labels, label, parent, outermost, size } = this.profile;
		const all = labels.map(label => ({ label, self: 0, total: 0 }));

		for (let node = 1; node < size; node++) {
			if (outermost[node])
				all[label[node]].total += this.total[node];
			if (this.self[node])
				all[label[labels[label[node]].kind === "wait" ? parent[node] : node]].self +=
					this.self[node];
		}
		return all.filter(({ label, self, total }) =>
			self || (total && label.kind !== "thread" && label.kind !== "wait"));
	}

	/** @param {boolean[]} matches by label @returns {number} weight of the stacks with a match */
	matchedWeight(matches) {
		const { label, parent, size } = this.profile;
		const covered = new Uint8Array(size);
		let weight = 0;

		for (let node = 1; node < size; node++) {
			covered[node] = covered[parent[node]] || +matches[label[node]];
			weight += covered[node] * this.self[node];
		}
		return weight;
	}
}

/* A box finds its children when it is first drawn, so the cost follows what is on screen. */
class Box {
	/** @param {Sums} sums @param {?Box} parent @param {Label} label */
	constructor(sums, parent, label) {
		this.sums = sums;
		this.parent = parent;
		this.label = label;
		this.depth = parent ? parent.depth + 1 : 0;
		this.weight = 0;
	}

	/** @returns {Box[]} */
	get children() {
		return this.found ??= this.findChildren().sort((a, b) =>
			a.label.text < b.label.text ? -1 : +(a.label.text > b.label.text));
	}
}

class CallerBox extends Box {
	/** @param {Sums} sums @param {?Box} parent @param {number} node */
	constructor(sums, parent = null, node = 0) {
		super(sums, parent, node ? sums.profile.labels[sums.profile.label[node]] : ALL);
		this.node = node;
		this.weight = sums.total[node];
	}

	/** @returns {Box[]} */
	findChildren() {
		const { child, sibling } = this.sums.profile;
		const children = [];

		for (let node = child[this.node]; node; node = sibling[node])
			if (this.sums.total[node])
				children.push(new CallerBox(this.sums, this, node));
		return children;
	}
}

/* It stands for some stacks, each given by its leaf and by the next node toward its root. */
class CalleeBox extends Box {
	/** @param {Sums} sums @param {?Box} parent @param {Label} label */
	constructor(sums, parent = null, label = ALL) {
		super(sums, parent, label);
		this.leaves = [];
		this.nexts = [];
		if (!parent)
			sums.self.forEach((weight, node) => weight && this.add(node, node));
	}

	/** @param {number} leaf @param {number} next */
	add(leaf, next) {
		this.leaves.push(leaf);
		this.nexts.push(next);
		this.weight += this.sums.self[leaf];
	}

	/** @returns {Box[]} */
	findChildren() {
		const { labels, label, parent } = this.sums.profile;
		const children = new Map();

		this.nexts.forEach((node, i) => {
			if (!node)
				return;
			if (!children.has(label[node]))
				children.set(label[node], new CalleeBox(this.sums, this, labels[label[node]]));
			children.get(label[node]).add(this.leaves[i], parent[node]);
		});
		return [...children.values()];
	}
}
