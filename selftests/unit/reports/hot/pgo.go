// SPDX-License-Identifier: GPL-2.0

// Spends its time in a function that is too large to inline without a profile.
package main

import "os"

func step(total int) int {
	total = (total*31 + total>>3) % 1000003
	total = (total*37 + total>>4) % 1000033
	total = (total*41 + total>>5) % 1000037
	total = (total*43 + total>>6) % 1000039
	total = (total*47 + total>>7) % 1000081
	total = (total*53 + total>>8) % 1000099
	total = (total*59 + total>>9) % 1000117
	total = (total*61 + total>>2) % 1000121
	return total + 1
}

func main() {
	total := 1
	for i := 0; i < 20000000; i++ {
		total = step(total)
	}
	os.Exit(total >> 40)
}
