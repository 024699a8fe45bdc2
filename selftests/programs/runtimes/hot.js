// SPDX-License-Identifier: GPL-2.0
// Spends most of its time on one line, until a file named "stop" is there.
"use strict";
const fs = require("fs");

function work(total) {
	total += 1;
	for (let i = 0; i < 200000; i++) total = (total * 31 + i * 7 + (i >> 3)) % 1000003; // HOT
	total -= 1;
	return total;
}

fs.writeFileSync("ready", "");
while (!fs.existsSync("stop"))
	work(1);
