"""Enters and leaves frames as fast as it can, so that samples find them half made."""
import functools
import time


def compare(a, b):
    return a - b


def numbers(count):
    yield from range(count)


class Number:
    def __init__(self):
        self.value = 1

    def __add__(self, other):
        return self


def fail():
    raise KeyError


def top():
    sorted(range(1000, 0, -1), key=functools.cmp_to_key(compare))
    sum(numbers(200))
    for _ in numbers(100):
        Number() + 1
        try:
            fail()
        except KeyError:
            pass


while time.process_time() < 0.5:
    top()
