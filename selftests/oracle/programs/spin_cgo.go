// SPDX-License-Identifier: GPL-2.0

// Built with spin.go, this links C code in, and lets a C program run it as a library.
package main

import "C"

//export spin
func spin() {
	main()
}
