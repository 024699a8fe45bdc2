#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inline frames and lines, and debug files: used wherever they are, but only if they match.
# shellcheck disable=SC2317
# shellcheck source=selftests/unit/names/lib.sh
. "$(dirname "$0")/names/lib.sh"

cp "$SOURCES/sample.c" .
sed s/hidden/stale/ sample.c >stale.c
FRAMES="hidden;middle;inner"

positions()
{
	local name

	for name in hidden middle inner; do
		echo "$name $work/$1:$(grep -n "line of $name" "$1" | cut -d: -f1)"
	done | paste -sd ';'
}

for compiler in gcc "gcc -gdwarf-4" "gcc -m32" "gcc -flto" "gcc -gz" "gcc -gz=zlib-gnu" clang \
	"gcc -Wl,--compress-debug-sections=zstd" \
	"clang -gdwarf-4" "clang -fuse-ld=lld -ffunction-sections -Wl,--gc-sections" \
	"clang --target=s390x-linux-gnu -nostdlib -shared -fPIC -fno-integrated-as -gdwarf-4"; do
	[[ $compiler != *s390x* ]] || sed -i 's/nop/nopr/g' sample.c
	$compiler -O2 -g sample.c -o full
	is "$compiler" "$(positions sample.c)" probe -l full "$(at full in_inner)"
done
cp "$SOURCES/sample.c" .

cat >class.cc <<'END'
namespace shapes {
template <typename T> struct box {
	__attribute__((always_inline)) void touch(int) { asm volatile("nop\nin_method: nop"); }
	__attribute__((noinline)) void grow(T) { touch(1); }
};
}
int main() { shapes::box<long>().grow(1); }
END
for compiler in g++ clang++; do
	$compiler -O1 -g class.cc -o full
	is "$compiler" "shapes::box<long>::grow;shapes::box<long>::touch" \
		probe full "$(at full in_method)"
done

# split SOURCE NAME OPTION...: makes NAME.full, and from it NAME and NAME.debug.
split()
{
	gcc -O2 -g "${@:3}" "$1" -o "$2.full"
	objcopy --only-keep-debug --compress-debug-sections "$2.full" "$2.debug"
	objcopy --strip-all --add-gnu-debuglink="$2.debug" "$2.full" "$2"
}

# filed ROOT FILE: where the debug file for the build id of FILE belongs.
filed()
{
	local id

	id=$(readelf -n "$2" 2>/dev/null | sed -n 's/.*Build ID: //p')
	mkdir -p "$1/usr/lib/debug/.build-id/${id:0:2}"
	echo "$1/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
}

mkdir .debug
for id in none sha1; do
	split sample.c app -Wl,--build-id=$id
	split stale.c stale -Wl,--build-id=$id
	address=$(at app.full in_inner)
	unnamed=app+0x$(at app.full hidden)
	is "build id $id: debuglink" $FRAMES probe app "$address"
	mv app.debug good
	is "build id $id: missing" "$unnamed" probe app "$address"
	cp stale.debug app.debug
	is "build id $id: stale" "$unnamed" probe app "$address"
	cp good .debug/app.debug
	is "build id $id: stale, but right in .debug" $FRAMES probe app "$address"
	rm app.debug .debug/app.debug
done

mkfifo app.debug
is "a FIFO in its place" "$unnamed" probe app "$address"
ln -sf good app.debug
is "a link in its place" "$unnamed" probe app "$address"
head -c 2000 good >.debug/app.debug
is "truncated" "$unnamed" probe app "$address"
rm app.debug .debug/app.debug

mkdir -p "by-path/usr/lib/debug$work"
cp good "by-path/usr/lib/debug$work/app.debug"
is "by path under a sysroot" $FRAMES probe -s by-path app "$address"
cp stale.debug "$(filed root app)"
is "stale under its build id" "$unnamed" probe -s root app "$address"
ln -sf "$work/good" "$(filed root app)"
is "a link does not leave the sysroot" "$unnamed" probe -s root app "$address"
mkdir -p "root$work"
cp good "root$work"
is "a link within the sysroot" $FRAMES probe -s root app "$address"
cp app headless
drop_sections headless
is "by build id, with no section headers" $FRAMES probe -s root headless "$address"

objcopy --strip-all --keep-symbol=hidden good mini
xz mini
objcopy --add-section .gnu_debugdata=mini.xz app with-mini
is "MiniDebugInfo" hidden probe with-mini "$address"
xz <stale.debug >mini.xz
objcopy --add-section .gnu_debugdata=mini.xz app with-mini
is "MiniDebugInfo of another build" "with-mini+${unnamed#*+}" probe with-mini "$address"

# The first pair has only strings in common.
for words in -O1 "-O2 -fno-eliminate-unused-debug-types -include stdio.h"; do
	read -ra options <<<"$words"
	gcc -O2 -g "${options[@]:1}" sample.c -o one
	gcc -g "${options[@]}" sample.c -o two
	dwz -m common -r one two
	is "dwz ${options[0]}" "$(positions sample.c)" probe -l one "$(at one in_inner)"
done
mv common "$(filed dwz-root common)"
is "dwz, by build id" $FRAMES probe -s dwz-root one "$(at one in_inner)"
mkfifo common
is "dwz, with a FIFO for the shared file" hidden probe one "$(at one in_inner)"

# complaints PATTERN FILE: how many lines about FILE's debug information match.
complaints()
{
	probe "$2" "$(at "$2" in_inner)" 2>&1 >/dev/null | grep -c "no lines or inlined calls.*$1"
}

gcc -O2 -g -fno-eliminate-unused-debug-types -include stdio.h sample.c -o one
cp one two
dwz -5 -m supplement -r one two
is "a supplementary file" "$(positions sample.c)" probe -l one "$(at one in_inner)"
rm supplement
is "a missing one is told" 1 complaints missing one

head -c 100M /dev/zero >zeros
gcc -O2 -g sample.c -o full
objcopy --update-section .debug_str=zeros full
for packing in zlib-gnu zlib-gabi zstd; do
	objcopy --compress-debug-sections=$packing full bomb
	is "100 MiB of zeros, by $packing, are not unpacked" 1 complaints 'claims 100 MiB' bomb
done
rm zeros full

# The server takes no address to listen on, so it gets a network with nothing but loopback.
ask_server()
{
	local server tries=200

	ip link set lo up
	debuginfod -p 8002 -d :memory: -F served >server.log 2>&1 &
	server=$!
	export DEBUGINFOD_URLS=http://127.0.0.1:8002 no_proxy=127.0.0.1
	until DEBUGINFOD_CACHE_PATH=$PWD/wait.$tries debuginfod-find debuginfo ./app &>/dev/null ||
		[ $((--tries)) = 0 ]; do
		sleep 0.1
	done
	export DEBUGINFOD_CACHE_PATH=$PWD/cache
	DEBUGINFOD_URLS='' probe app "$1"
	probe app "$1"
	probe stale "$1" 2>&1
	kill "$server"
	wait
	DEBUGINFOD_CACHE_PATH=$PWD/cache2 probe app "$1" 2>&1
}

# Likewise, with a server that has the HTTP status MODE for everything, or is "silent".
ask_faulty_server()
{
	local server

	ip link set lo up
	exec 3< <(python3 "$SOURCES/faulty_server.py" "$2")
	server=$!
	read -r DEBUGINFOD_URLS <&3
	export DEBUGINFOD_URLS no_proxy=127.0.0.1 DEBUGINFOD_CACHE_PATH=$PWD/cache-$2
	{
		probe app "$1"
		[ "$2" = silent ] || probe app "$1"
	} 2>complaints >/dev/null
	cat complaints
	kill "$server"
}
export SOURCES
export -f ask_server ask_faulty_server probe
mkdir served
cp good served
rm stale.debug
if unshare -rn true; then
	# shellcheck disable=SC2016
	mapfile -t answers < <(unshare -rn bash -c 'ask_server "$0"' "$address")
	is "debuginfod: not asked for" "$unnamed" echo "${answers[0]}"
	is "debuginfod: found" $FRAMES echo "${answers[1]}"
	is "debuginfod: unknown file" "stale+${unnamed#*+}" echo "${answers[2]}"
	is "debuginfod: server down" "1 $unnamed" \
		echo "$(grep -c 'check DEBUGINFOD_URLS' <<<"${answers[3]}") ${answers[4]}"
	# shellcheck disable=SC2016
	ask=(unshare -rn bash -c 'ask_faulty_server "$0" "$1" | grep -c "$2"' "$address")
	is "debuginfod: a 503 is told each time" 2 "${ask[@]}" 503 'HTTP status 503'
	[ -z "${STACKPROF_SLOW:-}" ] ||
		is "debuginfod: silence is given up on" 1 "${ask[@]}" silent 'nothing came for'
else
	echo "ok $((++number)) debuginfod # SKIP no network namespaces"
fi
finish
