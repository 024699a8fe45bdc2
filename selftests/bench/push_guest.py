# SPDX-License-Identifier: GPL-2.0
"""The guest's half of push_bench.sh. One instruction takes one nanosecond here."""
import contextlib
import glob
import os
import re
import subprocess
import threading
import time

MINUTE = 60
BUSY_MINUTES = 5
SUBJECTS = "/selftests/programs/runtimes"
SERVERS = {
    "shop": f"java -Xbatch -XX:+UseSerialGC -cp {SUBJECTS}/classes Steady 10000",
    "api": f"/usr/bin/python3 -S {SUBJECTS}/steady.py",
}
JOBS = ["gxx", "python", "sqlite", "openssl", "procs"]


def read(path):
    with open(path) as file:
        return file.read()


def wait_until(condition):
    while not condition():
        time.sleep(0.2)


def start_unit(name, command, **pipes):
    cgroup = f"/sys/fs/cgroup/system.slice/{name}.service"
    os.makedirs(cgroup, exist_ok=True)
    return subprocess.Popen(f"echo $$ >{cgroup}/cgroup.procs && exec {command}", shell=True,
                            **pipes)


def one_round():
    for server in servers:
        server.stdin.write(b"\n")
        assert server.stdout.readline()
    for job in JOBS:
        assert start_unit(job, f"/selftests/workloads/{job}.sh").wait() == 0


def keep_busy():
    while not finished.is_set():
        one_round()


def all_time():
    return int(re.search(r"^cpu0( \d+){6} (\d+)", read("/proc/schedstat"), re.M)[2])


def time_of(pid):
    """By the clock of that process, which also counts the threads that have exited."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def taken():
    return int(re.search(r"taken=(\d+)", read("/proc/stackprof/sessions"))[1])


def record(options):
    recorder = subprocess.Popen(f"exec stackprof record -a {options}", shell=True)
    wait_until(lambda: read("/proc/stackprof/sessions"))
    return recorder


def time_of_round(recorder=None):
    """Without the recorder's own."""
    def now():
        return all_time() - (time_of(recorder.pid) if recorder else 0)

    before = now()
    one_round()
    return now() - before


def interrupt_cost():
    """Of one sample. It shows only as time that the load loses, so this takes a high rate."""
    recorder = record("-q -F 9999 -o /dev/null")
    one_round()
    before = taken()
    sampled = time_of_round(recorder)
    samples = taken() - before
    recorder.terminate()
    recorder.wait()
    return (sampled - time_of_round()) / samples


def sent():
    return int(read(".cpu.data.unsent/counts").split()[1])


def await_file(meanwhile=lambda: None):
    before = sent()
    while sent() == before or os.listdir(".cpu.data.unsent/files"):
        meanwhile()
        time.sleep(0.5)
    return sent() - before


def peak(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", read(f"/proc/{pid}/status"))[1]) << 10


def held_outside(pid):
    """In the kernel's tables, and in files of memory."""
    total = int(re.search(r"^table_bytes\s+(\d+)", read("/proc/stackprof/stats"), re.M)[1])
    for path in glob.glob(f"/proc/{pid}/fd/*"):
        with contextlib.suppress(OSError):
            status = os.stat(path)
            total += 0 if status.st_nlink else status.st_size
    return total


def measure_minute():
    """Its samples, and the times of the recorder, the sender and the CPU."""
    def times():
        return time_of(service.pid), time_of(sender), all_time()

    before = times()
    samples = await_file(lambda: outside.append(held_outside(service.pid)))
    return samples, *(now - then for now, then in zip(times(), before))


def print_requests(label, first):
    requests = [line.split("\t") for line in read("store/requests").splitlines()[first:]]
    packed, plain = (sum(int(request[column]) for request in requests) for column in (2, 3))
    print(f"{label}: {len(requests)} requests, {packed >> 10} KiB, {plain >> 10} KiB unpacked")
    return first + len(requests)


os.chdir("/tmp")
subprocess.run("insmod /stackprof.ko && busybox ip link set lo up && "
               "{ [ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug; } && "
               "mkdir store && echo unread >store/answer", shell=True, check=True)
store = subprocess.Popen(["/selftests/store.py", "store"])
servers = [start_unit(name, command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
           for name, command in SERVERS.items()]
wait_until(lambda: os.path.exists("store/port"))
address = "http://127.0.0.1:" + read("store/port").strip()
per_sample = interrupt_cost()

# In two minutes, mostly slept through, the recorder learns which tables and names to keep.
service = record(f"-F 99 --rotate {MINUTE} --keep 3 -o cpu.data --label env=bench "
                 f"--push otlp+{address}")
sender = int(subprocess.check_output(["pgrep", "-P", str(service.pid)]))
for _ in range(2):
    one_round()
    await_file()
# While the load waits for a file from the host, an idle guest's clock would leap ahead.
filler = subprocess.Popen(["chrt", "--idle", "0", "sh", "-c", "while :; do :; done"])
finished = threading.Event()
threading.Thread(target=keep_busy, daemon=True).start()
outside = []
minutes = []
for _ in range(BUSY_MINUTES):
    nr_requests = len(read("store/requests").splitlines())
    minutes.append(measure_minute())
finished.set()
filler.terminate()

samples, recording, sending, busy = map(sum, zip(*minutes))
costs = {"module": per_sample * samples, "recorder": recording, "sender": sending}
costs["in all"] = sum(costs.values())
memory = {"module": max(outside), "recorder": peak(service.pid), "sender": peak(sender)}
memory["in all"] = sum(memory.values())
print(f"{samples} samples, in {busy / 1e9:.1f} busy seconds")
print(f"{'':12}{'for a sample':>14}{'of the CPU':>12}{'MiB':>6}")
for name, cost in costs.items():
    print(f"{name:12}{cost / samples:14.0f}{cost / busy:12.3%}{memory[name] / 2**20:6.0f}")
print("minute by minute:", *(f"{(per_sample * count + ours + senders) / whole:.3%}"
                             for count, ours, senders, whole in minutes))
print("targets: 0.2% and 100 MiB")

measured = sorted(glob.glob("cpu-*.data"))[-2]
print(f"the file: {os.path.getsize(measured) >> 10} KiB")
nr_requests = print_requests("OTLP", nr_requests)
subprocess.run(["stackprof", "push", "-q", "pyroscope+" + address, measured], check=True)
print_requests("Pyroscope", nr_requests)
if os.path.isdir("/share"):
    subprocess.run(["cp", measured, "/share"], check=True)
service.terminate()
assert service.wait() == 0
store.terminate()
