// SPDX-License-Identifier: GPL-2.0

// Keeps a known chain busy on a goroutine, while the scheduler and the collector work.
package main

import "runtime"

var kept []byte

//go:noinline
func inner(n int) (sum int) {
	for i := 0; i < n; i++ {
		sum += i * sum
	}
	return sum
}

//go:noinline
func middle(n int) int {
	var pad [300]int

	pad[n%len(pad)] = inner(n)
	return pad[7]
}

//go:noinline
func outer() {
	for {
		middle(100000)
	}
}

func main() {
	go outer()
	for {
		kept = make([]byte, 1<<16)
		runtime.Gosched()
	}
}
