"""One thread has frames in two interpreters."""
from concurrent import interpreters

WORK = """
import time
def inside():
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        sum(range(1000))
inside()
"""


def outside():
    interpreter = interpreters.create()
    interpreter.exec(WORK)
    interpreter.close()


outside()
