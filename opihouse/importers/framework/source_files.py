"""Find the files that an importer wants in a file, a folder or archives."""

import bz2
import gzip
import io
import lzma
import math
import os
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from opihouse.errors import BadFileError, OpihouseError
from opihouse.files import digest

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".txz")
# Recordings compress 3 to 20 times.
MAX_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 64 * 2**20
MAX_MEMBERS = 200_000
MAX_NESTING = 3
MAX_TAR_HEADER_BYTES = 2**20
# By how a file starts, since a browser may unpack a .tar.gz and keep its name.
DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
UNPACK_YOURSELF = "If you trust it, unpack it yourself and import the folder."

Member = tuple[str, int, Callable[[], IO[bytes] | None] | None]


@dataclass(frozen=True)
class SourceFile:
    name: PurePosixPath
    """Its place in the source, through any archives. For matching and messages, never for opening."""
    path: Path
    """Where to read it. It has the same suffix."""
    folder: Path
    """Where `name` starts."""

    @cached_property
    def origin(self) -> str:
        """Tells files of one name apart, without showing the user's folders."""
        return f"{self.name.name} {digest(os.path.realpath(self.folder / self.name))[:8]}"

    def error(self, cause: str, remedy: str, line: int | None = None) -> BadFileError:
        return BadFileError(str(self.name), cause, remedy, line)


def find_files(
    source: Path, wanted: Callable[[PurePosixPath], bool], scratch: Path, study_root: Path
) -> list[SourceFile]:
    """List the wanted files by name, unpacking those in archives into `scratch`."""
    source = Path(os.path.normpath(source.absolute()))
    if source.is_file() and not _is_archive(source.name):
        # Whatever it is called, the user chose it.
        return [SourceFile(PurePosixPath(source.name), source, source.parent)]
    found = []
    for path in _walk(source, study_root) if source.is_dir() else [source]:
        file = SourceFile(PurePosixPath(path.relative_to(source.parent).as_posix()), path, source.parent)
        if _is_archive(path.name):
            found += _Unpacker(file, wanted, scratch).unpack(file)
        elif wanted(file.name):
            found.append(file)
    return sorted(found, key=lambda file: file.name)


def _is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def _is_litter(name: str) -> bool:
    return name not in (".", "..") and name.startswith((".", "~$", "__MACOSX"))


def _walk(source: Path, study_root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise OpihouseError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    seen = {study_root}
    for folder, subfolders, names in os.walk(source, onerror=refuse, followlinks=True):
        seen.add(Path(folder).resolve())
        subfolders[:] = [
            name for name in subfolders if not _is_litter(name) and Path(folder, name).resolve() not in seen
        ]
        yield from (Path(folder, name) for name in names if not _is_litter(name))


class _TarStream(io.BufferedReader):
    """Bounds what is read between two entries, since tarfile would load an extended header of any size."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            start = file.read(8)
        openers = [opener for magic, opener in DECOMPRESSORS.items() if re.match(magic, start)]
        super().__init__(openers[0](path) if openers else io.FileIO(path))
        self.allowed_bytes: float = MAX_TAR_HEADER_BYTES

    def read(self, size: int | None = -1, /) -> bytes:
        self.allowed_bytes -= math.inf if size is None or size < 0 else size
        if self.allowed_bytes < 0:
            raise tarfile.TarError("oversized header")
        return super().read(size)


def _members(path: Path) -> Iterator[Member]:
    """Yield each entry's name, the most bytes that it can give, and its opener if it is a plain file."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for info in zipped.infolist():
                yield info.filename, info.file_size, None if info.is_dir() else partial(zipped.open, info)
    else:
        with _TarStream(path) as stream, tarfile.open(fileobj=stream, mode="r:") as tarred:
            for entry in tarred:
                stream.allowed_bytes = math.inf
                yield entry.name, entry.size, partial(tarred.extractfile, entry) if entry.isreg() else None
                stream.allowed_bytes = MAX_TAR_HEADER_BYTES


class _Unpacker:
    """Unpacks one archive, and those inside it, within one budget."""

    def __init__(self, outermost: SourceFile, wanted: Callable[[PurePosixPath], bool], scratch: Path) -> None:
        self.folder = outermost.folder
        self.wanted = wanted
        self.scratch = scratch
        self.bytes_left = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * outermost.path.stat().st_size)
        self.members_left = MAX_MEMBERS

    def unpack(self, archive: SourceFile, depth: int = 1) -> list[SourceFile]:
        if depth > MAX_NESTING:
            raise archive.error(f"Archives are nested more than {MAX_NESTING} deep.", UNPACK_YOURSELF)
        found = []
        try:
            for member_name, size, opener in _members(archive.path):
                self._charge(archive, size)
                parts = member_name.replace("\\", "/").strip("/").split("/")
                name = archive.name.joinpath(*parts)
                nested = _is_archive(name.name)
                if opener is None or any(map(_is_litter, parts)) or not (nested or self.wanted(name)):
                    continue
                file = self._store(name, opener)
                found += self.unpack(file, depth + 1) if nested else [file]
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError) as error:
            if isinstance(error, OSError) and error.errno is not None:
                raise  # the disk's fault, not the archive's
            cause = f"It is damaged, cut short or not an archive ({str(error).splitlines()[0].rstrip(':')})."
            raise archive.error(cause, "Download or copy it again.") from error
        except (RuntimeError, ValueError) as error:
            cause = "It has a password, or is packed in a way that cannot be read here."
            raise archive.error(cause, UNPACK_YOURSELF) from error
        return found

    def _charge(self, archive: SourceFile, size: int) -> None:
        self.bytes_left -= max(size, 0)
        self.members_left -= 1
        if self.bytes_left < 0:
            raise archive.error(f"It expands to more than {MAX_EXPANSION} times its size.", UNPACK_YOURSELF)
        if self.members_left < 0:
            raise archive.error(f"It holds more than {MAX_MEMBERS:,} entries.", UNPACK_YOURSELF)

    def _store(self, name: PurePosixPath, opener: Callable[[], IO[bytes] | None]) -> SourceFile:
        # The archive chooses no part of the path but a plain suffix, so it cannot write elsewhere.
        suffix = name.suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,10}", name.suffix) else ""
        path = self.scratch / f"{os.urandom(8).hex()}{suffix}"
        stream = opener()
        assert stream is not None
        with stream, path.open("xb") as target:
            shutil.copyfileobj(stream, target, 2**20)
        return SourceFile(name, path, self.folder)
