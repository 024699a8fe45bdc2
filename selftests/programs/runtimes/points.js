// SPDX-License-Identifier: GPL-2.0
// Stops at chosen points until it has been sampled, and prints its own stack at each.
// It needs --allow-natives-syntax, by which it chooses the compiler of its functions. é𝛑
"use strict";
const fs = require("fs");
const vm = require("vm");
const { Worker, isMainThread } = require("worker_threads");

const COUNTER = process.env.SAMPLES_TAKEN || "/proc/stackprof/sessions";
const SAMPLES = 12;
let holding = true;
let kept = [];

function taken() {
	return Number(/taken=(\d+)/.exec(fs.readFileSync(COUNTER, "latin1"))[1]);
}

function here() {
	Error.stackTraceLimit = Infinity;
	Error.prepareStackTrace = (_, sites) => sites;
	const sites = new Error().stack.slice(1).filter(site => site.getFileName() && !site.isAsync());

	fs.writeSync(1, sites.reverse().map(site => `${site.getFunctionName() || "<anonymous>"} ` +
		`(${site.getFileName()}:${site.getLineNumber()})_[js]`).join(";") + "\n");
}

// What it keeps for a while makes the collector move objects, closures among them.
function spin() {
	for (let round = 0; round < SAMPLES; round++) {
		for (const before = taken(); taken() === before;) {
			kept = [];
			for (let i = 0; i < 2000; i++)
				kept.push({ i });
		}
	}
}

function hold() {
	if (holding)
		spin(here());
	return 1;
}

function inner(n) {
	return n + hold();
}

function middle(n) {
	n += 3;
	return inner(n) * 2;
}

function outer(n) {
	return middle(n + 1) - 1;
}

function native(name, argument) {
	return new Function("f", `return %${name}(f)`)(argument);
}

function warmUp(run) {
	holding = false;
	for (let i = 0; i < 20; i++)
		run(i);
	holding = true;
}

function compileAndHold(how) {
	[outer, middle, inner].forEach(f => native("PrepareFunctionForOptimization", f));
	warmUp(outer);
	native(how, outer);
	outer(1);
}

function deep(depth) {
	return depth ? deep(depth - 1) + 1 : hold();
}

class Größe {
	constructor() {
		hold();
	}

	get 大小() {
		return [1].map(function each() { return hold(); });
	}
}

function* numbers() {
	yield hold();
}

function fromCxx() {
	JSON.stringify({ toJSON() { return hold(); } });
	globalThis.hold = hold;
	vm.runInThisContext(fs.readFileSync(__dirname + "/snippet.js", "utf8"),
		{ filename: __dirname + "/snippet.js", lineOffset: 100 });
}

function loop() {
	for (let i = 0; i < 20; i++) {
		holding = i === 19;
		if (i === 10)
			%OptimizeOsr();
		inner(i);
	}
}

async function later() {
	await null;
	hold();
}

function main() {
	native("NeverOptimizeFunction", hold);
	outer(0);
	[outer, middle, inner].forEach(f => native("CompileBaseline", f));
	outer(0);
	if (parseInt(process.versions.node) >= 22 && process.config.variables.v8_enable_maglev)
		compileAndHold("OptimizeMaglevOnNextCall");
	compileAndHold("OptimizeFunctionOnNextCall");
	native("PrepareFunctionForOptimization", loop);
	loop();
	new Größe().大小;
	numbers().next();
	fromCxx();
	deep(900);
	later().then(() => new Worker(__filename));
}

if (isMainThread)
	main();
else
	outer(0);
