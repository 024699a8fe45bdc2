# SPDX-License-Identifier: GPL-2.0
"""Compares what the Collector wrote with our own reports of the recording, and prints TAP.

usage: compare.py FOLDER SERVICE CONTAINER
"""
import collections
import json
import re
import subprocess
import sys

FRAME = re.compile(r"\s+\w+ (.*?)(?:_\[(py|java)\])?(?:\+0x\w+)? \((\S*)\)")
HEADING = re.compile(r"(.*)  (\d+)/(\d+) \[\d+\] \S+ +(\d+) cpu-clock:")
Row = collections.namedtuple("Row", "resource thread stack value profile")


def stackprof(*words):
    return subprocess.check_output(["stackprof", *words, f"{folder}/guest.data"], text=True)


def rows_of(request):
    lists = request["dictionary"]

    def string(message, key):
        return lists["stringTable"][message.get(key, 0)]

    def plain(value):
        if "intValue" in value:
            return int(value["intValue"])
        return value.get("stringValue") or string(value, "stringValueStrindex")

    def attributes(message):
        found = (lists["attributeTable"][at] for at in message.get("attributeIndices", []))
        return {string(each, "keyStrindex"): plain(each["value"]) for each in found}

    def frames(location):
        for line in location["lines"]:
            name = string(lists["functionTable"][line["functionIndex"]], "nameStrindex")
            yield name, attributes(location).get("profile.frame.type")

    for mapping in lists["mappingTable"][1:]:
        build_ids[string(mapping, "filenameStrindex")] = attributes(mapping)
    for process in request["resourceProfiles"]:
        resource = {each.get("key") or string(each, "keyStrindex"): plain(each["value"])
                    for each in process["resource"]["attributes"]}
        for profile in process["scopeProfiles"][0]["profiles"]:
            profile["types"] = [string(profile[kind], part) for kind in ("sampleType", "periodType")
                                for part in ("typeStrindex", "unitStrindex")]
            for sample in profile["samples"]:
                locations = lists["stackTable"][sample.get("stackIndex", 0)]
                stack = tuple(frame for at in locations.get("locationIndices", [])
                              for frame in frames(lists["locationTable"][at]))
                yield Row(resource, attributes(sample), stack, int(*sample["values"]), profile)


def our_frames(lines):
    """An inlined function has no file in the script: it is in that of the next line."""
    kind, frames = None, []
    for name, mark, file in (FRAME.fullmatch(line).groups() for line in reversed(lines)):
        if name.startswith("[cut:"):
            kind = None
        elif file != "inlined":
            in_kernel = file.startswith("[") and file not in ("[vdso]", "[unknown]")
            kind = {"py": "cpython", "java": "jvm"}.get(mark, "kernel" if in_kernel else "native")
        frames.append((name, kind))
    return tuple(reversed(frames))


def our_weights():
    weights = collections.Counter()
    for cgroup in cgroups:
        for sample in stackprof("script", "--inline", "--cgroup", cgroup).split("\n\n")[:-1]:
            heading, *lines = sample.split("\n")
            comm, pid, tid, weight = HEADING.fullmatch(heading).groups()
            weights[cgroup, int(pid), int(tid), comm, our_frames(lines)] += int(weight)
    return weights


def key_of(row):
    return (row.resource["process.linux.cgroup"], row.resource["process.pid"],
            row.thread["thread.id"], row.thread["thread.name"], row.stack)


def misweighed():
    """Each row's count is rounded to whole periods, and the period to a nanosecond."""
    theirs, slack = collections.Counter(), collections.Counter()
    for row in rows:
        theirs[key_of(row)] += row.value * int(row.profile["period"])
        slack[key_of(row)] += row.value + int(row.profile["period"])
    return [key for key in ours if abs(ours[key] - theirs[key]) > slack[key]]


def labels():
    keys = ("service.name", "systemd.unit.name", "container.id", "k8s.pod.uid", "env", "rack")
    return {(row.resource["process.linux.cgroup"], *map(row.resource.get, keys)) for row in rows}


folder, *cgroups = sys.argv[1:]
pod, container = re.search(r"/pod(.*)/(.*)", cgroups[1]).groups()
build_ids = {}
with open(f"{folder}/exported.json") as exported, open(f"{folder}/build-id") as build_id:
    rows = [row for line in exported for row in rows_of(json.loads(line))]
    chain_id = build_id.read().strip()
ours = our_weights()
total = sum(int(line.split()[-1]) for line in stackprof("report", "-f", "folded").splitlines())
wanted = {("callback", "native"), ("work", "cpython"), ("Hot.work", "jvm"), ("vfs_read", "kernel")}

checks = {
    "the same stacks, threads and cgroups": (set(), set(ours) ^ set(map(key_of, rows))),
    "every kind of frame": (set(), wanted - {frame for row in rows for frame in row.stack}),
    "the same total": (total, sum(row.value for row in rows)),
    "the same time in each stack": ([], misweighed()),
    "samples of CPU time": ({("samples", "count", "cpu", "nanoseconds")},
                            {tuple(row.profile["types"]) for row in rows}),
    "the labels": ({(cgroups[0], "shop", "shop.service", None, None, "test", 'a "b", é'),
                    (cgroups[1], "java", None, container, pod, "test", 'a "b", é')}, labels()),
    "the build id": ({"process.executable.build_id.gnu": chain_id},
                     build_ids.get("/selftests/programs/chain")),
}
print(f"TAP version 13\n1..{len(checks)}\n# {total} samples, {len(ours)} stacks of threads")
for number, (name, (expected, found)) in enumerate(checks.items(), 1):
    if expected != found:
        print(f"# expected {expected}\n# found {found}\nnot ", end="")
    print(f"ok {number} {name}")
sys.exit(any(expected != found for expected, found in checks.values()))
