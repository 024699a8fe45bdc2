// SPDX-License-Identifier: GPL-2.0
// For points.js, which runs it as a script of its own.
(function snippet() {
	globalThis.hold();
})();
