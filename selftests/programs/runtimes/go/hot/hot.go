// SPDX-License-Identifier: GPL-2.0

// Spends most of its time on one line, until a file named "stop" is there.
package main

import "os"

var sink int

func mix(total int) int {
	for i := 0; i < 200000; i, total = i+1, (total*31+i*7+i>>3)%1000003 { // HOT
	}
	return total
}

//go:noinline
func work(total int) int {
	return mix(total+1) - 1
}

func main() {
	os.WriteFile("ready", nil, 0o600)
	for _, err := os.Stat("stop"); err != nil; _, err = os.Stat("stop") {
		sink = work(1)
	}
}
