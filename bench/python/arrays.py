"""Real work for NumPy: linear algebra, transforms, sorting, and many small operations."""
import numpy

random = numpy.random.default_rng(1)


def solve():
    matrix = random.random((500, 500))
    return numpy.linalg.solve(matrix @ matrix.T + numpy.eye(500), matrix).sum()


def transform():
    return numpy.abs(numpy.fft.fft2(random.random((768, 768)))).sum()


def rank():
    return numpy.argsort(random.random(500_000)).sum()


def small_steps():
    point = numpy.ones(3)
    for _ in range(5000):
        point = numpy.tanh(point + point.mean())
    return point.sum()


for _ in range(20):
    for step in solve, transform, rank, small_steps:
        step()
