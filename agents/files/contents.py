"""Reading a file as bytes or as text, and writing one so that it is never half there."""

import base64
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.text.clean import decode, with_plain_newlines

_ARCHIVES = ("zip", "tar", "gz", "bz2", "xz", "zst", "7z", "rar")
_IMAGE_STARTS = {
    "png": rb"\x89PNG",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF.{4}WEBP",
}


class NotText(BadInput):
    """The data is no text in any encoding, as a picture or a program is not."""


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise BadInput(f"{path}: cannot be read ({getattr(error, 'strerror', error)}).") from None
    check_size(len(data), str(path), limit)
    return data


def check_size(size: int, source: str, limit: int) -> None:
    if size > limit:
        raise BadInput(f"{source}: is larger than {limit // limits.MB} MB, which is the limit.")


def image_address(data: bytes) -> str | None:
    """The `data:` address, if the bytes are an image of a type that models take."""
    for kind, start in _IMAGE_STARTS.items():
        if re.match(start, data):
            return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return None


def read_text(path: Path, limit: int = limits.DATA_BYTES) -> str:
    """A file that the user wrote, in any of the encodings in which editors save one."""
    return with_plain_newlines(text_of(read_bytes(path, limit), f"{path}:"))


def text_of(data: bytes, subject: str) -> str:
    """The text, or a `BadInput` that starts with `subject` and says what the data is instead."""
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := decode(data)):
            return text
    import filetype  # Only this error needs it.

    kind = filetype.guess_extension(data)
    # Some signatures are two letters, with which a text may well start.
    if kind is None or (b"\0" not in data and kind != "pdf"):
        error = NotText if b"\0\0" in data else BadInput
        raise error(f"{subject} is not UTF-8 text. If it is text, save it as UTF-8.")
    cure = "Unpack it first." if kind in _ARCHIVES else "Export what it holds as text or CSV."
    raise NotText(f"{subject} is not text, but a file in the {kind.upper()} format. {cure}")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Within this, a fault of the disk becomes a `BadInput` that names the file."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path} cannot be written ({error.strerror}).") from None


@contextmanager
def writing_alone(path: Path) -> Iterator[None]:
    """The same for a file in ponder's own folder, which no other ponder changes meanwhile."""
    from filelock import FileLock  # A launch has no need of it.

    with writing(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            yield


def write_whole(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Write beside `path` and rename, so that a reader finds all of it or none."""
    beside = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        beside.touch(0o600)
        beside.write_bytes(data)
        beside.chmod(mode)
        beside.replace(path)
    finally:
        beside.unlink(missing_ok=True)
