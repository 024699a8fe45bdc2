// SPDX-License-Identifier: GPL-2.0
/*
 * The controls. All that they choose is kept in the address, and render() shows whatever that
 * says. So Back, Forward, a reload and a copied link all work alike.
 */

/**
 * @typedef {Object<string, string>} State
 * @typedef {{key: string, text: string, weight: number}} Choice
 */

const MENUS = ["event", "frames", "state", "group", "thread", "absolute"];
const MAX_CHOICES = 500;

/**
 * The heaviest, and the one that is chosen.
 * @param {Choice[]} choices @param {number} all @param {string} chosen
 */
const menuOptions = (choices, all, chosen) => choices.sort((a, b) => b.weight - a.weight)
	.filter(({ key }, i) => i < MAX_CHOICES || key === chosen)
	.map(({ key, text, weight }) => new Option(`${text} (${percent(weight, all)})`, key));

/**
 * The last result, until an argument differs.
 * @template {function(...any): any} F
 * @param {F} make @returns {F}
 */
function memo(make) {
	/** @type {?unknown[]} */
	let last = null;
	/** @type {unknown} */
	let result;

	return /** @type {F} */ ((...now) => {
		if (!last || now.some((argument, i) => argument !== last?.[i]))
			result = make(...now);
		last = now;
		return result;
	});
}

/** @param {Focus} focus @returns {string} what stands for it in the address */
function zoomKey({ box, from, to }) {
	const keys = [];

	for (; box.parent; box = box.parent)
		keys.push(keyOf(box.label));
	return keys.reverse().join(".") + (to ? `_${from}_${to}` : "");
}

/**
 * As far as its path exists in this tree.
 * @param {Box} box @param {string} key @returns {Focus}
 */
function findFocus(box, key) {
	const [path, from, to] = key.split("_");

	for (const wanted of path.split(".").filter(Boolean)) {
		const child = box.children.find(({ label }) => keyOf(label) === wanted);

		if (!child)
			return { box, from: 0, to: 0 };
		box = child;
	}
	const block = { box, from: Math.max(0, +from | 0),
		to: Math.min(+to | 0, box.children.length) };

	return block.from < block.to ? block : { box, from: 0, to: 0 };
}

class Page {
	/** @param {PageData} data @param {Profile} profile */
	constructor(data, profile) {
		this.data = data;
		this.profile = profile;
		this.graph = new FlameGraph(byId("flames"), byId("strip"), byId("spacer"));
		this.sliceSeconds = data.sliceLength / 1e9;
		/** @type {State} */
		this.defaults = {
			view: "graph", table: data.lines ? "lines" : "self",
				event: data.series[0].event,
			frames: data.frames, inlined: `${data.inlined}`,
			inverted: `${data.inverted}`,
			absolute: `${data.absolute}`, group: "", thread: "", from: "", to: "",
			state: "", zoom: "", search: "",
			match: "", function: "", file: "", line: "",
		};
		this.state = this.defaults;
		/** @type {Map<string, Set<number>>} by the value of a choice in the menu */
		this.threadChoices = new Map();
		/** @type {Map<string, Set<number>>} likewise */
		this.groupChoices = new Map(data.groups.map(group => [group, new Set()]));
		data.threads.forEach(([name, pid, tid, ...groups], thread) => {
			for (const group of groups)
				this.groupChoices.get(data.groups[group])?.add(thread);
			for (const key of [name, `${name} ${pid}/${tid}`])
				this.threadChoices.set(key,
					(this.threadChoices.get(key) ?? new Set()).add(thread));
		});
		this.labelsByKey = new Map(profile.labels.map(label => [keyOf(label), label]));
		/** @type {?Matches} */
		this.matches = null;
		/** @type {?Figures} */
		this.figures = null;

		/* Each step is done again only when what it depends on has changed. */
		this.paths = memo((frames, inlined) => new Paths(profile, frames, inlined === "1"));
		this.select = memo(this.select.bind(this));
		this.root = memo((paths, sums, inverted) =>
			growTree(paths, sums, inverted === "1"));
		this.focus = memo(findFocus);
		this.search = memo(this.search.bind(this));
		this.showGraph = memo(this.showGraph.bind(this));
		this.entries = memo((paths, sums, focus, lines) => lines ?
			weighLines(profile, paths, sums, stacksOf(focus)) :
			weighFunctions(paths, sums, stacksOf(focus)));
		this.showTable = memo(this.showTable.bind(this));
		this.showNeighbours = memo((paths, label, figures) =>
			showNeighbours(paths, label, figures, label => this.choose(label)));
		this.showSource = memo(this.showSource.bind(this));
	}

	/** @param {State} changes @param {boolean} replace makes no step for Back to undo */
	go(changes, replace = false) {
		const entries = Object.entries({ ...this.state, match: "", ...changes });
		const address = new URLSearchParams(entries.filter(([key, value]) =>
			value !== this.defaults[key]));

		if (`${address}` !== location.hash.slice(1))
			history[replace ? "replaceState" : "pushState"](null, "", `#${address}`);
		this.render();
	}

	/** @param {Label} label @param {State} more */
	choose(label, more = {}) {
		this.go({ function: label === ALL ? "" : keyOf(label), file: "", line: "",
			...more });
	}

	/** @param {?Cell|undefined} cell */
	zoom(cell) {
		if (cell)
			this.choose(cell.box.label, { zoom: zoomKey(cell) });
	}

	/** @param {number} step through the places where the search matches */
	stepToMatch(step) {
		const count = this.matches?.places.length;

		if (!this.matches || !count)
			return;
		const place = ((+this.state.match || +(step < 0)) - 1 + step + count) % count;
		const path = this.matches.pathTo(place);

		this.choose(path[path.length - 1],
			{ view: "graph", zoom: path.map(keyOf).join("."), match: `${place + 1}` });
	}

	/** @returns {{from: number, to: number}} in slices */
	timeRange() {
		/** @param {string} text @param {number} otherwise */
		const slices = (text, otherwise) => Math.max(0, Math.min(this.profile.nrSlices,
			text && isFinite(+text) ? Math.round(+text / this.sliceSeconds) :
			otherwise));

		return { from: slices(this.state.from, 0), to: slices(this.state.to, Infinity) };
	}

	/** @param {number} slices */
	seconds(slices) {
		return `${+(slices * this.sliceSeconds).toFixed(3)}`;
	}

	/**
	 * Adds up the selection, and shows the figures that are of all of it.
	 * @param {number} number @param {string} thread @param {number} from @param {number} to
	 * @param {string} absolute @param {string} group @param {string} state
	 */
	select(number, thread, from, to, absolute, group, state) {
		const { series: all, compares } = this.data, series = all[number];
		const sums = new Sums(this.profile, series,
			{ series: number, from, to, state, compares: !!compares,
			absolute: absolute === "1",
			threads: this.threadChoices.get(thread) ?? null,
			group: this.groupChoices.get(group) ?? null });
		const figures = new Figures(series, sums), shown = compares ? all : [series];
		const samples = sums.byVerdict.reduce((sum, more) => sum + more);

		byId("subtitle").replaceChildren(...shown.map(({ subtitle }) =>
			element("p", "", subtitle)));
		byId("caveats").replaceChildren(...shown.flatMap(({ caveats }, side) =>
			caveats.map(caveat =>
			element("li", "",
			(compares ? ["Before: ", "After: "][side] : "") + caveat))));
		byId("unit").textContent = series.unit;
		byId("count").textContent = figures.count(sums.all.weight);
		byId("lost").textContent = series.lost.toLocaleString("en");
		VERDICTS.forEach((verdict, i) => byId(verdict).textContent =
			percent(sums.byVerdict[i], samples).replace(".00", ""));
		STATES.forEach((name, i) => byId(name).textContent =
			percent(sums.byState[i], sums.all.weight).replace(".00", ""));
		document.body.classList.toggle("has-wall", !!series.wall);
		document.body.classList.toggle("has-waits", series.unit === "time");
		byId("empty").hidden = !!sums.stacks.length;
		byId("empty").textContent = series.weight ? "No samples are in this selection. " +
			"Choose another time or thread, or press Reset." :
			"There are no samples of this event.";
		this.listGroups(sums, group);
		this.listThreads(sums, thread, this.groupChoices.get(group));
		return figures;
	}

	/** @param {Sums} sums @param {string} chosen */
	listGroups(sums, chosen) {
		const all = sums.ofThreads(this.data.threads.keys());
		/** @type {Map<string, Choice[]>} */
		const byKey = new Map();

		for (const [key, threads] of this.groupChoices) {
			const heading = key.slice(0, key.indexOf("="));

			if (!byKey.has(heading))
				byKey.set(heading, []);
			byKey.get(heading)?.push({ key, text: key.slice(heading.length + 1),
				weight: sums.ofThreads(threads) });
		}
		byId("group").replaceChildren(new Option("All groups", ""),
			...[...byKey].map(([label, choices]) => Object.assign(
				element("optgroup", "", ...menuOptions(choices, all, chosen)),
				{ label })));
	}

	/**
	 * Threads that share a name can be chosen together.
	 * @param {Sums} sums @param {string} chosen @param {Set<number>|undefined} group
	 */
	listThreads(sums, chosen, group) {
		const choices = [...this.threadChoices].map(([key, everywhere]) => {
			const [first] = everywhere, isName = key === this.data.threads[first][0];
			const threads = [...everywhere].filter(thread => group?.has(thread) ?? true);
			const count = threads.length;

			return { key, isSpare: count <= +isName, weight: sums.ofThreads(threads),
				text: !isName ? key :
					`${key}, ${count} thread${count > 1 ? "s" : ""}` };
		}).filter(({ key, isSpare }) => !isSpare || key === chosen);

		byId("thread").replaceChildren(new Option("All threads", ""),
			...menuOptions(choices, sums.ofThreads(group ?? this.data.threads.keys()),
				chosen));
	}

	/**
	 * @param {Box} root @param {string} query
	 * @returns {?Matches|string} or what is wrong with it
	 */
	search(root, query) {
		try {
			return query ? new Matches(root, query) : null;
		} catch (error) {
			return `${error}`.replace(/^SyntaxError: (Invalid regular expression: )?/,
				"Invalid regular expression: ");
		}
	}

	/**
	 * @param {Focus} focus @param {?Matches} matches @param {number} width
	 * @param {number} height
	 */
	showGraph(focus, matches, width, height) {
		this.graph.layOut(focus, matches, width, height);
		if (this.revealed !== focus)
			this.graph.reveal(this.graph.focusDepth);
		/** @type {?Focus} */
		this.revealed = focus;
	}

	/**
	 * @param {Entry[]} entries @param {?Matches} matches @param {string} table
	 * @param {Figures} figures @param {Focus} focus
	 */
	showTable(entries, matches, table, figures, focus) {
		const shown = entries.filter(({ label }) => !matches || matches.byLabel[label.id]);
		const scope = focus.box.parent ||
			focus.to ? `Only stacks in the zoom to ${titleOf(focus)}` :
			"All stacks";

		showEntries(shown, table === "total" ? "total" : "self", figures,
			({ label, site }) =>
			this.choose(label, site?.file ?
				{ view: "source", file: site.file.name, line: `${site.line}` } :
				{}));
		byId("scope").textContent = byId("scope").title =
			!entries.length && table === "lines" ? "No sample here has a source line." :
				`${scope}${matches ? "; only matches" : ""}.`;
	}

	/**
	 * @param {Paths} paths @param {Figures} figures @param {?Label} label
	 * @param {string} name of the file @param {string} line
	 */
	showSource(paths, figures, label, name, line) {
		const sites = this.profile.sites.filter(site => site.label === label && site.file);
		const hot = name ? undefined :
			weighLines(this.profile, paths, figures.sums, figures.sums.stacks)
			.filter(entry => !label || entry.label === label)
			.sort((a, b) => b.self.weight - a.self.weight)[0]?.site;
		const file = this.data.files.find(file => file.name === name) ??
			(hot ?? sites[0])?.file;

		if (!file) {
			showSource({ name: "", text: {},
				warning: `${label?.text ?? "This profile"} has no source ` +
				"lines. Build with -g, or install debug packages." },
			new Map(), 0, figures);
			return;
		}
		const weights = weighFile(this.profile, paths, figures.sums, file);
		const [busiest] = sites.filter(site => site.file === file).map(site => site.line)
			.sort((a, b) =>
				(weights.get(b)?.total ?? 0) - (weights.get(a)?.total ?? 0));

		showSource(file, weights, +line || (hot?.line ?? busiest), figures);
	}

	/** @param {?Label} label @param {string} figures */
	showDetail(label, figures) {
		byId("name").textContent = label ? bareName(label) : "";
		byId("figures").textContent = label ? `${figures} ${label.file}`.trim() :
			"Click a frame to zoom, and press Esc to zoom out. Arrows work too.";
		byId("copy").hidden = !label;
	}

	/** @param {{from: number, to: number}} range @param {Sums} sums */
	showControls(range, sums) {
		const state = this.state, timeline = byId("timeline");

		for (const id of [...MENUS, "search"])
			if (byId(id).value !== state[id])
				byId(id).value = state[id];
		byId("from").value = this.seconds(range.from);
		byId("to").value = this.seconds(range.to);
		for (const button of document.querySelectorAll("button[name]"))
			if (button instanceof HTMLButtonElement)
				button.setAttribute("aria-pressed",
					`${state[button.name] === button.value}`);
		for (const view of ["graph", "neighbours", "source"])
			byId(view).hidden = state.view !== view;
		byId("sideways").hidden = sums.absolute;
		drawTimeline(timeline, sums, range);
		byId("axis").replaceChildren(...axisTicks(this.profile.nrSlices * this.sliceSeconds,
			timeline.clientWidth || innerWidth).map(({ at, text }) => {
			const tick = element("span", "", text);

			tick.style.left = `${100 * at}%`;
			return tick;
		}));
	}

	/** @returns {State} what the address says, less what this page does not have */
	readAddress() {
		const state = { ...this.defaults,
			...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
		const hasWaits = this.data.series.some(({ event, unit }) =>
			event === state.event && unit === "time");
		const choices = {
			view: ["graph", "neighbours", "source"], table: ["self", "total", "lines"],
				frames: VIEWS,
			event: this.data.series.map(({ event }) => event), absolute: ["0", "1"],
			thread: this.threadChoices.has(state.thread) ? [state.thread] : [],
			group: this.groupChoices.has(state.group) ? [state.group] : [],
			state: hasWaits && !this.data.compares ? [...STATES, "waiting"] : [],
		};

		for (const [key, values] of Object.entries(choices))
			if (!values.includes(state[key]))
				state[key] = this.defaults[key];
		return state;
	}

	render() {
		const state = this.state = this.readAddress(), range = this.timeRange();
		const series = this.data.compares ||
			this.data.series.findIndex(({ event }) => event === state.event);
		const paths = this.paths(state.frames, state.inlined);
		const figures = this.figures = this.select(series, state.thread, range.from,
			range.to, state.absolute, state.group, state.state);
		const root = this.root(paths, figures.sums, state.inverted),
			focus = this.focus(root, state.zoom);
		const found = this.search(root, state.search.trim());
		const matches = this.matches = found instanceof Matches ? found : null;
		const chosen = this.labelsByKey.get(state.function) ?? null;
		const functions = () => this.entries(paths, figures.sums, focus, false);

		this.showControls(range, figures.sums);
		byId("matches").textContent = typeof found === "string" ? found : !matches ? "" :
			!figures.sums.size(matches.amount) ? "No match" : `${+state.match ?
				`${+state.match} of ${matches.places.length} places. ` :
				""}Matched: ${
				figures.describe(matches.amount)}`;
		byId("previous").disabled = byId("next").disabled = !matches ||
			!figures.sums.size(matches.amount);
		byId("focus").textContent = byId("focus").title = focus.box.parent || focus.to ?
			`${titleOf(focus)}: ${figures.describe(amountOf(focus))}` : "";
		this.showDetail(chosen, "");
		if (state.view === "graph") {
			this.graph.chosen = chosen;
			this.showGraph(focus, matches, byId("flames").clientWidth,
				byId("flames").clientHeight);
			this.graph.draw();
		} else if (state.view === "source") {
			this.showSource(paths, figures, chosen, state.file, state.line);
		} else {
			this.showNeighbours(paths, chosen ?? functions().reduce(
				(/** @type {?Entry} */ hottest, /** @type {Entry} */ entry) =>
					hottest &&
					hottest.self.weight >= entry.self.weight ? hottest : entry,
				null)?.label ?? ALL, figures);
		}
		this.showTable(this.entries(paths, figures.sums, focus, state.table === "lines"),
			matches,
			state.table, figures, focus);
	}

	/** @param {MouseEvent} event */
	showTip(event) {
		const cell = this.graph.cellUnder(event), tip = byId("tip");

		tip.hidden = !cell;
		this.graph.canvas.style.cursor = cell ? "pointer" : "";
		if (!cell)
			return;
		const { label, guessed } = cell.box;
		const remark = cell.to ? "Click to see them." : `${label.file}\n${
			guessed ? "A guess may be false, or follow a gap." :
				label.kind === "cut" ? "The walk stopped short of the root." : ""}`;

		tip.replaceChildren(element("b", "", titleOf(cell)),
			`\n${this.figures?.describe(amountOf(cell))}\n`,
			element("small", "", remark.trim()));
		tip.style.transform = `translate(${Math.max(0, Math.min(event.clientX + 12,
			innerWidth - tip.offsetWidth - 8))}px, ${Math.min(event.clientY + 16,
			innerHeight - tip.offsetHeight - 8)}px)`;
	}

	/** @param {PointerEvent} press */
	dragTimeline(press) {
		const timeline = byId("timeline"), count = this.profile.nrSlices,
			start = press.offsetX;
		/** @param {number} x */
		const sliceAt = x => Math.max(0,
			Math.min(Math.floor(x / timeline.clientWidth * count), count - 1));
		/** @param {PointerEvent} event */
		const range = ({ offsetX }) => ({ from: sliceAt(Math.min(start, offsetX)),
			to: sliceAt(Math.max(start, offsetX)) + 1 });

		timeline.setPointerCapture(press.pointerId);
		timeline.onpointermove = event => this.figures &&
			drawTimeline(timeline, this.figures.sums, range(event));
		timeline.onpointerup = event => {
			timeline.onpointermove = timeline.onpointerup = null;
			this.go(Math.abs(event.offsetX - start) < 3 ? { from: "", to: "" } :
				{ from: this.seconds(range(event).from),
				to: this.seconds(range(event).to) });
		};
	}

	connectGraph() {
		const graph = this.graph;

		graph.canvas.onclick = event =>
			this.zoom(graph.cursor = graph.cellUnder(event) ?? null);
		graph.canvas.onmousemove = event => this.showTip(event);
		graph.canvas.onmouseleave = () => byId("tip").hidden = true;
		graph.scroller.onscroll = graph.scroller.onfocus = graph.scroller.onblur = () =>
			graph.draw();
		graph.scroller.onkeydown = event => {
			graph.cursor ??= graph.levels[graph.focusDepth]?.[0];
			if (event.key === "Enter")
				this.zoom(graph.cursor);
			if (event.altKey || !graph.moveCursor(event.key) || !graph.cursor)
				return;
			event.preventDefault();
			this.showDetail(graph.cursor.to ? { ...ALL, text: titleOf(graph.cursor) } :
				graph.cursor.box.label,
				this.figures?.describe(amountOf(graph.cursor)) ?? "");
		};
	}

	connectControls() {
		const search = byId("search");

		search.oninput = () => this.go({ search: search.value }, !!this.state.search);
		search.onkeydown = event => {
			if (event.key === "Enter")
				this.stepToMatch(event.shiftKey ? -1 : 1);
			if (event.key !== "Escape")
				return;
			event.stopPropagation();
			event.preventDefault();
			this.go({ search: "" });
		};
		byId("previous").onclick = () => this.stepToMatch(-1);
		byId("next").onclick = () => this.stepToMatch(1);
		for (const id of [...MENUS, "from", "to"])
			byId(id).onchange = () => this.go({ [id]: byId(id).value });
		for (const button of document.querySelectorAll("button[name]"))
			if (button instanceof HTMLButtonElement)
				button.onclick = () => this.go(!button.matches(".toggle") ?
					{ [button.name]: button.value } :
					{ [button.name]: this.state[button.name] === "1" ? "0" :
					"1", zoom: "" });
		for (const id of ["entries", "callers", "callees"])
			byId(id).onkeydown = moveInTable;
		byId("timeline").onpointerdown = event => this.dragTimeline(event);
		byId("reset").onclick = () =>
			this.go({ ...this.defaults, event: this.state.event });
		/* A page that is served by plain HTTP has no navigator.clipboard. */
		byId("copy").onclick = () => {
			getSelection()?.selectAllChildren(byId("name"));
			document.execCommand("copy");
		};
		onkeydown = event => {
			byId("tip").hidden = true;
			if (event.key === "Escape")
				this.go({ zoom: "" });
			if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
				event.preventDefault();
				search.focus();
			}
		};
		onpopstate = onpageshow = darkMode.onchange = () => this.render();
		new ResizeObserver(() =>
			requestAnimationFrame(() => this.render())).observe(byId("views"));
	}

	start() {
		const { title, compares, series } = this.data;

		document.title = `${title} - stackprof`;
		document.body.classList.toggle("compares", !!compares);
		byId("title").textContent = byId("title").title = compares ?
			`What changed in: ${title}` : title;
		byId("event").append(...series.map(({ event }) => new Option(event, event)));
		byId("event").hidden = !!compares || series.length < 2;
		byId("group").hidden = [...this.groupChoices.values()]
			.every(threads => threads.size === this.data.threads.length);
		byId("frames").hidden = !this.profile.labels.some(({ kind }) =>
			kind === "language");
		byId("inlined").hidden = this.profile.frames.every(frame =>
			frame.nrPlain === frame.sites.length);
		this.connectGraph();
		this.connectControls();
		this.render();
		document.body.classList.remove("loading");
	}
}

async function main() {
	/** @type {PageData} */
	const data = JSON.parse(byId("data").textContent ?? "");

	new Page(data, new Profile(data, await inflate(data.samples))).start();
}

main().catch(error => {
	byId("title").textContent = `This browser cannot show the profile: ${error}`;
	throw error;
});
