// SPDX-License-Identifier: GPL-2.0

// Makes 200 calls of one function, in which the stack has to grow several times.
package main

//go:noinline
func descend(depth int) byte {
	var room [512]byte

	room[depth] = 1
	if depth > 1 {
		room[0] = descend(depth - 1)
	}
	return room[depth/2]
}

func main() {
	descend(200)
}
