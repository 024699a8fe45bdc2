# SPDX-License-Identifier: GPL-2.0
"""Two threads that deadlock. It makes the file "ready" once each has its first lock."""
import _thread

left, right = _thread.allocate_lock(), _thread.allocate_lock()
has_left, has_right = _thread.allocate_lock(), _thread.allocate_lock()


def left_first():
    with left:
        has_left.release()
        has_right.acquire()
        right.acquire()


def right_first():
    with right:
        has_right.release()
        has_left.acquire()
        open("ready", "w").close()
        left.acquire()


has_left.acquire()
has_right.acquire()
_thread.start_new_thread(left_first, ())
right_first()
