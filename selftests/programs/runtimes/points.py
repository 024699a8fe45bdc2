# SPDX-License-Identifier: GPL-2.0
"""Stops at chosen points until it has been sampled, and prints its own traceback at each."""
import asyncio
import os
import sys
import threading

COUNTER = os.environ.get("SAMPLES_TAKEN", "/proc/stackprof/sessions")
SAMPLES = 12


def taken():
    with open(COUNTER, "rb") as counter:
        return int(counter.read().split(b"taken=")[1].split()[0])


def here():
    frames, frame = [], sys._getframe(1)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append(f"{name} ({code.co_filename}:{frame.f_lineno})_[py]")
        frame = frame.f_back
    os.write(1, ";".join(reversed(frames)).encode() + b"\n")


def spin(_):
    for _ in range(SAMPLES):
        before = taken()
        while taken() == before:
            for _ in range(5000):
                pass


def hold(value=0):
    spin(here())
    return value


class Account:
    def __init__(self):
        hold()

    @property
    def balance(self):
        return [hold() for _ in range(1)]

    class Inner:
        def größe(self):
            return self.大小()

        def 大小(self):
            return (lambda: hold())()


def numbers():
    yield 1
    yield hold()


def delegate():
    yield from numbers()


async def leaf():
    await asyncio.sleep(0)
    hold()


async def request():
    await leaf()


def deep(depth):
    return deep(depth - 1) if depth else hold()


def from_c():
    sorted([1], key=hold)


def in_thread():
    thread = threading.Thread(target=from_c)
    thread.start()
    thread.join()


def in_child():
    if os.fork() == 0:
        hold()
        os._exit(0)
    os.wait()


def handler():
    try:
        raise ValueError
    except ValueError:
        hold(
            1,
        )


def reuse_addresses():
    """Each function is freed before the next is made, and their names are of one length."""
    seen = set()
    for number in range(10, 100):
        names = {"hold": hold}
        exec(f"def made_{number}(sample): return sample and hold()", names)
        function = names.pop(f"made_{number}")
        address = id(function.__code__)
        function(number in (40, 41, 42, 43, 44, 45))
        seen.add(address)
        del function, names
    if len(seen) > 45 and getattr(sys, "_is_gil_enabled", lambda: True)():
        sys.exit("the addresses of code objects were not used again")


def main():
    Account().balance
    Account.Inner().größe()
    list(delegate())
    asyncio.run(request())
    from_c()
    in_thread()
    handler()
    reuse_addresses()
    deep(900)
    if "fork" in sys.argv:
        in_child()


main()
