"""Spends time under each kind of frame, on threads and in child processes."""
import asyncio
import multiprocessing
import sys
import threading
import time


def spin(seconds=0.1):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):  # hot line
            pass


class Shape:
    def __init__(self, seconds):
        spin(seconds)

    @property
    def area(self):
        def nested():
            spin()
        return nested()


def construct():
    # Often enough for the interpreter to specialise the call.
    return [Shape(0.0005) for _ in range(200)][0]


def producer():
    for _ in range(10):
        yield spin(0.01)


def relay():
    yield from producer()


def consume():
    for _ in relay():
        pass


async def awaited():
    await asyncio.sleep(0)
    spin()


async def task():
    await awaited()


def recurse(depth):
    return recurse(depth - 1) if depth else spin()


def größe_测试_𠀀():
    spin()


def generated():
    """Each function is freed before the next is made, most likely at the same address."""
    for index in range(10):
        scope = {"spin": spin}
        exec(f"def made_{index}(): spin(0.04)", scope)
        scope.pop(f"made_{index}")()


def on_thread():
    spin()


def forked():
    spin()


def spawned():
    spin()


def run(worker):
    worker.start()
    worker.join()


if __name__ == "__main__":
    construct().area
    consume()
    asyncio.run(task())
    sys.setrecursionlimit(5000)
    recurse(2000)
    größe_测试_𠀀()
    generated()
    run(multiprocessing.get_context("fork").Process(target=forked))
    run(multiprocessing.get_context("spawn").Process(target=spawned))
    run(threading.Thread(target=on_thread))
