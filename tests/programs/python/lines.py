"""Two loops in one function, which prints the share of the first."""
import time


def two_loops():
    first = second = 0.0
    while first + second < 1.5:
        start = time.thread_time()
        for _ in range(300_000): pass  # noqa: E701, the first loop
        middle = time.thread_time()
        for _ in range(100_000): pass  # noqa: E701, the second loop
        first, second = first + middle - start, second + time.thread_time() - middle
    print(first / (first + second))


two_loops()
