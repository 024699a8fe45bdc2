#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Small files that pass for each runtime, a Go program, and a jitdump file.
set -eu

here=$(realpath "$(dirname "$0")")
cd "$1"
for runtime in CPYTHON HOTSPOT V8; do
	gcc -O1 -shared -fPIC -nostdlib -Wl,-z,noseparate-code -D$runtime "$here/layout_seed.c" -o $runtime
done
echo 'package main; func main() {}' >empty.go
"$("$here/../vm/fetch-go" 1.19)" build -ldflags='-s -w' -o go empty.go
rm empty.go
/usr/bin/python3 - >jitdump <<'END'
import struct, sys
load = struct.pack("<IIQQQQ", 1, 1, 4096, 4096, 4, 0) + b"name\0code"
move = struct.pack("<IIQQQQQ", 1, 1, 8192, 4096, 8192, 4, 0)
sys.stdout.buffer.write(struct.pack("<6IQQ", 0x4A695444, 1, 40, 62, 0, 1, 0, 0) +
                        struct.pack("<IIQ", 0, 16 + len(load), 1) + load +
                        struct.pack("<IIQ", 1, 16 + len(move), 1) + move)
END
