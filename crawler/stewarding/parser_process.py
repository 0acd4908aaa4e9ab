"""A parser: reads responses for the steward until its socket closes."""

import contextlib
import gc
import pickle
import resource
import signal

from crawler.limits import PARSE_SECONDS, PARSER_BYTES
from crawler.stewarding.channel import LENGTH, adopt, frame
from crawler.stewarding.storing import read_and_pack


def serve() -> None:
    end = adopt()
    with contextlib.suppress(ValueError):  # a lower limit is already in force
        resource.setrlimit(resource.RLIMIT_DATA, (PARSER_BYTES, PARSER_BYTES))
    gc.freeze()
    incoming = end.makefile("rb")
    with contextlib.suppress(ConnectionError, EOFError, pickle.UnpicklingError):  # the steward has gone
        while len(head := incoming.read(LENGTH.size)) == LENGTH.size:
            readings = []
            for job in pickle.loads(incoming.read(LENGTH.unpack(head)[0])):
                # The signal's default action ends this process, even inside a C library.
                signal.setitimer(signal.ITIMER_PROF, PARSE_SECONDS)
                readings.append(read_and_pack(*job))
            signal.setitimer(signal.ITIMER_PROF, 0)
            end.sendall(frame(readings))


if __name__ == "__main__":
    serve()
