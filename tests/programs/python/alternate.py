"""Switches between two C functions thousands of times a second, with naps, for the given seconds."""
import sys
import time
import zlib

DATA = bytes(1 << 17)


def by_crc():
    zlib.crc32(DATA)


def by_adler():
    zlib.adler32(DATA)


def nap():
    time.sleep(0.02)


print("ready", flush=True)
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    for _ in range(500):
        by_crc()
        by_adler()
    nap()
