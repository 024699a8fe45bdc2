# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Records a native program and Python in a service, and Java in a container, into guest.data.
# usage: guest.sh SERVICE CONTAINER, each the path of a cgroup

SUBJECTS=/selftests/programs/runtimes

# start NAME CGROUP COMMAND...: in a folder of that name.
start() {
	mkdir -p "/tmp/$1" "/sys/fs/cgroup$2"
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'cd "/tmp/$0" && echo $$ >"/sys/fs/cgroup$1/cgroup.procs" && shift && exec "$@"' "$@" &
}

has_frames() {
	for mark in ';callback' 'work .*_\[py\]' 'Hot.work_\[java\]' 'vfs_read_\[k\]'; do
		stackprof report --format folded guest.data 2>/dev/null | grep -q "$mark" || return
	done
}

modprobe stackprof
start python "$1" /usr/bin/python3 -S $SUBJECTS/hot.py
python=$!
start java "$2" java -Xint -cp $SUBJECTS/classes Hot
java=$!
until [ -e /tmp/python/ready ] && [ -e /tmp/java/ready ]; do sleep 0.2; done
start native "$1" /selftests/programs/chain 600000
native=$!

stackprof record -F 199 -p $python,$java,$native --label env=test -o guest.data &
recorder=$!
until has_frames; do sleep 3; done
kill $recorder
wait $recorder
kill $python $java $native
readelf -n /selftests/programs/chain | sed -n 's/.*Build ID: //p' >build-id
