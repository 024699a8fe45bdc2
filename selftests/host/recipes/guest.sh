# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Runs each recipe-N in a folder of its own, with what the reader is taken to have, into said-N.

share=$PWD
modprobe stackprof
mkdir -p /tmp/bin
printf '#!/bin/sh\nexec "$@"\n' >/tmp/bin/sudo
chmod +x /tmp/bin/sudo
PATH=/tmp/bin:$PATH
export USER=root

cp myprogram /tmp/myserver
/tmp/myserver serve &
server=$!
mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
mkdir /sys/fs/cgroup/container
echo $server >/sys/fs/cgroup/container/cgroup.procs

busybox ip link set lo up
/selftests/store.py --port 4318 /tmp/store &
store=$!

for recipe in recipe-*; do
	mkdir "/tmp/$recipe"
	cd "/tmp/$recipe" || exit
	cp "$share/myprogram" myprogram
	cp "$share/myprogram" myprogram.old
	{ sh -e "$share/$recipe" && echo recipe 'done'; } >"$share/said-${recipe#*-}" 2>&1 || :
done
# The last recipe is the one that pushes.
if grep -q 'env="prod".*service.name="myserver"' /tmp/store/samples; then
	echo 'the store has myserver, in prod' >>"$share/said-${recipe#*-}"
fi
kill $server $store
