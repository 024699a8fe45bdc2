// SPDX-License-Identifier: GPL-2.0

// Stops at chosen points until it has been sampled, and prints its own callers at each. Then
// does each thing for which Go's runtime changes stacks, until that has been sampled too.
package main

// #include "points_cgo.h"
import "C"

import (
	"fmt"
	"os"
	"runtime"
	"sort"
	"strings"
	"time"
)

const samples = 12

var sink int

func taken() (count int) {
	counter := os.Getenv("SAMPLES_TAKEN")
	if counter == "" {
		counter = "/proc/stackprof/sessions"
	}
	text, _ := os.ReadFile(counter)
	fmt.Sscan(strings.SplitN(string(text), "taken=", 2)[1], &count)
	return
}

//go:noinline
func here() int {
	pcs := make([]uintptr, 2000)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	var names []string
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		names = append([]string{fmt.Sprintf("%s (%s:%d)", frame.Function, frame.File, frame.Line)}, names...)
	}
	fmt.Println(strings.Join(names, ";"))
	return samples
}

func repeat(count int, work func()) {
	for ; count > 0; count-- {
		for before := taken(); taken() == before; {
			work()
		}
	}
}

//go:noinline
func spin(count int) {
	repeat(count, func() {
		for i := 0; i < 200000; i++ {
			sink += i
		}
	})
}

//go:noinline
func hold() int {
	spin(here())
	return 1
}

func inner(n int) int {
	return n + hold()
}

//go:noinline
func outer(n int) int {
	n += 3
	return inner(n) * 2
}

//go:noinline
func deep(depth int, leaf func() int) int {
	if depth == 0 {
		return leaf()
	}
	return deep(depth-1, leaf) + 1
}

//export fromC
func fromC(depth C.int) C.int {
	if depth == 0 {
		return C.int(hold())
	}
	return C.through_c(depth - 1)
}

//go:noinline
func viaC() {
	C.c_leaf()
}

//go:noinline
func trace() {
	buffer := make([]byte, 1<<16)
	for i := 0; i < 200; i++ {
		runtime.Stack(buffer, false)
	}
}

//go:noinline
func grow(done chan int) {
	done <- deep(3000, func() int { return 0 })
}

//go:noinline
func clock() {
	for i := 0; i < 5000; i++ {
		sink += time.Now().Nanosecond()
	}
}

//go:noinline
func yield() {
	for i := 0; i < 2000; i++ {
		runtime.Gosched()
	}
}

func main() {
	outer(1)
	sort.Slice([]int{2, 1}, func(i, j int) bool { return hold() == 0 })
	deep(900, hold)
	C.through_c(1)
	C.in_c_thread()

	repeat(3*samples, viaC)
	repeat(3*samples, trace)
	repeat(3*samples, func() {
		done := make(chan int)
		go func() { grow(done) }()
		<-done
	})
	repeat(3*samples, clock)
	repeat(3*samples, yield)
}
