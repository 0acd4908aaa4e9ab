"""A file appears whole under its name, or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import IO

from crawler.errors import UserError

STANDARD_OUTPUT = Path("-")
BUFFER_BYTES = 2**20


def is_stream(path: Path) -> bool:
    """Standard output, a pipe or a device, which cannot be replaced."""
    return path == STANDARD_OUTPUT or (path.exists() and not path.is_file())


@contextmanager
def saving(path: Path) -> Iterator[IO[bytes]]:
    if path == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    final = path if is_stream(path) else path.resolve()
    draft = path if is_stream(path) else final.with_name(f".linkscent-{token_hex(4)}.part")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb", BUFFER_BYTES) as file:
            if draft != final and final.exists():
                shutil.copymode(final, draft)
            yield file
            if draft != final:
                file.flush()
                os.fsync(file.fileno())
                draft.replace(final)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if draft != final and draft.exists():
            draft.unlink()
