// SPDX-License-Identifier: GPL-2.0
/* The controls. Names reach the page only as text nodes and as text on a canvas. */

const MAX_TABLE_ROWS = 200;
const MAX_THREAD_CHOICES = 500;

/** @param {string} id @returns {HTMLElement} */
const byId = id => document.getElementById(id);

const data = JSON.parse(byId("data").textContent);
const profile = new Profile(data);
const graph = new FlameGraph(byId("flames"), byId("spacer"));
const sliceSeconds = data.sliceLength / 1e9;
/** @type {Selected} */
const selected = { threads: null, from: 0, to: profile.nrSlices };
/** @type {(?Set<number>)[]} by the index of the choice */
const threadChoices = [null];
let sums = new Sums(profile, selected);
let inverted = data.inverted;
let tableOrder = "self";

/** @param {number} weight @returns {string} */
const count = weight => Math.round(weight && weight / data.weight * data.count).toLocaleString("en");
/** @param {number} weight @returns {string} */
const percent = weight => `${(weight && 100 * weight / sums.weight).toFixed(2)}%`;
/** @param {number} weight @returns {string} */
const figures = weight => `${count(weight)} ${data.unit}, ${percent(weight)}`;

/** @param {string} tag @param {...(string|Node)} children @returns {HTMLElement} */
function element(tag, ...children) {
	const made = document.createElement(tag);

	made.append(...children);
	return made;
}

function showTotals() {
	const samples = sums.byVerdict.reduce((sum, more) => sum + more);

	byId("count").textContent = count(sums.weight);
	VERDICTS.forEach((verdict, i) => {
		/* So that 100% means all, and 0% none. */
		const round = verdict === "whole" ? Math.floor : Math.ceil;

		byId(verdict).textContent = `${samples && round(1000 * sums.byVerdict[i] / samples) / 10}%`;
	});
}

/** @param {FunctionWeight} weights @returns {HTMLElement} */
function tableRow(weights) {
	const { label, self, total } = weights;
	const name = element("td", label.text, element("small", label.file.split("/").pop()));
	const row = element("tr", element("td", percent(self)), element("td", percent(total)), name);

	name.className = `key ${label.guessed ? "guess" : label.kind}`;
	row.title = `${label.text}\n${label.file}`;
	row.style.setProperty("--share", percent(weights[tableOrder]));
	row.onclick = () => {
		const exact = `/^${label.text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$/`;

		byId("search").value = byId("search").value === exact ? "" : exact;
		search();
	};
	return row;
}

function showTable() {
	const shown = sums.functions.filter(({ label }) => !graph.matches || graph.matches[label.id]);

	shown.sort((a, b) => b[tableOrder] - a[tableOrder] || b.total - a.total);
	byId("functions").replaceChildren(...shown.slice(0, MAX_TABLE_ROWS).map(tableRow));
	for (const order of ["self", "total"])
		byId(`by-${order}`).setAttribute("aria-pressed", order === tableOrder);
}

/** @param {string} query @returns {function(string): boolean} */
function matcher(query) {
	if (!/^\/.+\/$/.test(query))
		return text => text.toLowerCase().includes(query.toLowerCase());
	const pattern = new RegExp(query.slice(1, -1));

	return text => pattern.test(text);
}

function search() {
	const query = byId("search").value.trim();

	graph.matches = null;
	byId("matches").textContent = "";
	try {
		if (query) {
			graph.matches = profile.labels.map(label => label.text).map(matcher(query));
			byId("matches").textContent = `Matched: ${figures(sums.matchedWeight(graph.matches))}`;
		}
	} catch (error) {
		byId("matches").textContent = error.message;
	}
	graph.draw();
	showTable();
}

/** @param {Box} box */
function zoom(box) {
	graph.layOut(box);
	byId("focus").textContent = box.parent ? `${box.label.text}: ${figures(box.weight)}` :
		"Click a frame to zoom, and press Esc to zoom out.";
}

/** @param {?Box} focus is zoomed to again, as far as its path still exists */
function rebuild(focus) {
	let box = inverted ? new CalleeBox(sums) : new CallerBox(sums);
	const path = [];

	for (; focus?.parent; focus = focus.parent)
		path.push(focus.label);
	while (path.length) {
		const wanted = path.pop(), child = box.children.find(({ label }) => label === wanted);

		if (!child)
			break;
		box = child;
	}
	byId("invert").setAttribute("aria-pressed", inverted);
	zoom(box);
}

/** @param {number} from @param {number} to in slices */
function select(from = selected.from, to = selected.to) {
	selected.from = Math.max(0, Math.min(from, profile.nrSlices - 1));
	selected.to = Math.max(selected.from + 1, Math.min(to, profile.nrSlices));
	selected.threads = threadChoices[byId("thread").selectedIndex];
	sums = new Sums(profile, selected);
	for (const end of ["from", "to"])
		byId(end).value = +(selected[end] * sliceSeconds).toFixed(3);
	drawTimeline(byId("timeline"), sums.bySlice, selected);
	showTotals();
	rebuild(graph.focus);
	search();
}

/* Threads that share a name can be chosen together. */
function listThreads() {
	const byName = new Map(), groups = [], singles = [];

	data.threads.forEach(([name, pid, tid], thread) => {
		const weight = sums.byThread[thread];

		if (!byName.has(name))
			byName.set(name, { name, threads: new Set(), weight: 0 });
		byName.get(name).threads.add(thread);
		byName.get(name).weight += weight;
		singles.push({ name: `${name} ${pid}/${tid}`, threads: new Set([thread]), weight });
	});
	for (const group of byName.values())
		if (group.threads.size > 1)
			groups.push({ ...group, name: `${group.name}, ${group.threads.size} threads` });
	byId("thread").add(new Option("All threads"));
	for (const choices of [groups, singles]) {
		choices.sort((a, b) => b.weight - a.weight);
		for (const { name, threads, weight } of choices.slice(0, MAX_THREAD_CHOICES)) {
			byId("thread").add(new Option(`${name} (${percent(weight)})`));
			threadChoices.push(threads);
		}
	}
}

/** @param {MouseEvent} event */
function showTip(event) {
	const box = graph.boxAt(event), tip = byId("tip");

	tip.hidden = !box;
	graph.canvas.style.cursor = box ? "pointer" : "";
	if (!box)
		return;
	const remark = box.label.guessed ? "A guess: it may be false, or follow a gap." :
		box.label.kind === "cut" ? "The walk stopped here, short of the root." : "";

	tip.replaceChildren(element("b", box.label.text), `\n${figures(box.weight)}\n`,
		element("small", `${box.label.file}\n${remark}`.trim()));
	tip.style.translate = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8)}px ` +
		`${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
}

/** @param {PointerEvent} press */
function dragTimeline(press) {
	const timeline = byId("timeline");
	const sliceAt = event => Math.floor(event.offsetX / timeline.clientWidth * profile.nrSlices);
	const range = event => ({ from: Math.min(sliceAt(press), sliceAt(event)),
		to: Math.max(sliceAt(press), sliceAt(event)) + 1 });

	timeline.setPointerCapture(press.pointerId);
	timeline.onpointermove = event => drawTimeline(timeline, sums.bySlice, range(event));
	timeline.onpointerup = event => {
		timeline.onpointermove = timeline.onpointerup = null;
		if (Math.abs(event.offsetX - press.offsetX) < 3)
			select(0, Infinity);
		else
			select(range(event).from, range(event).to);
	};
}

function connectControls() {
	byId("search").oninput = search;
	byId("thread").onchange = () => select();
	byId("from").onchange = byId("to").onchange = () => select(
		Math.round(byId("from").value / sliceSeconds),
		Math.round((byId("to").value || Infinity) / sliceSeconds));
	byId("timeline").onpointerdown = dragTimeline;
	byId("invert").onclick = () => {
		inverted = !inverted;
		graph.scroller.scrollTop = 0;
		rebuild(null);
	};
	byId("reset").onclick = () => {
		byId("search").value = "";
		byId("thread").selectedIndex = 0;
		graph.focus = null;
		select(0, Infinity);
	};
	for (const order of ["self", "total"]) {
		byId(`by-${order}`).onclick = () => {
			tableOrder = order;
			showTable();
		};
	}
	graph.canvas.onclick = event => zoom(graph.boxAt(event) ?? graph.focus);
	graph.canvas.onmousemove = showTip;
	graph.canvas.onmouseleave = () => byId("tip").hidden = true;
	graph.scroller.onscroll = () => graph.draw();
	onresize = () => {
		graph.layOut(graph.focus);
		drawTimeline(byId("timeline"), sums.bySlice, selected);
	};
	onkeydown = event => {
		if (event.key === "Escape")
			rebuild(null);
		if (event.key === "/" && event.target.tagName !== "INPUT") {
			event.preventDefault();
			byId("search").focus();
		}
	};
}

document.title = `${data.title} - stackprof`;
byId("title").textContent = byId("title").title = data.title;
byId("subtitle").textContent = byId("subtitle").title = data.subtitle;
byId("unit").textContent = data.unit;
byId("lost").textContent = data.lost.toLocaleString("en");
byId("caveats").append(...data.caveats.map(caveat => element("li", caveat)));
listThreads();
connectControls();
select();
