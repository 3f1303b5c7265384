"""Group files into bags, and open them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from rosbags import rosbag1, rosbag2

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.source_files import SourceFile

Reader = rosbag1.Reader | rosbag2.Reader
METADATA = "metadata.yaml"
# A recorder that splits a bag numbers the pieces from 0, and loses next to no time between them.
PIECE_NAME = re.compile(r"(.*)_(\d+)")
MOST_BETWEEN_PIECES_NS = 10**9
REPAIR = (
    "Copy the whole bag again. If its recorder was cut off, repair it with `rosbag reindex` or "
    "`ros2 bag reindex`, and check that it holds the whole task."
)


@dataclass(frozen=True)
class Bag:
    """One recording, in files that follow each other or in the folder of a ROS 2 bag."""

    name: str
    pieces: list[SourceFile]

    @property
    def file(self) -> SourceFile:
        return self.pieces[0]

    @contextmanager
    def open(self) -> Iterator[list[Reader]]:
        try:
            with ExitStack() as stack:
                readers = [_reader(piece.path) for piece in self.pieces]
                for reader in readers:
                    stack.enter_context(reader)
                yield readers
        except OpihouseError:
            raise
        except MemoryError as error:
            remedy = "Keep only the topics of arms and pedals, with `rosbag filter` or `ros2 bag convert`."
            raise self.file.error("It has too many messages for this computer's memory.", remedy) from error
        # Damage also surfaces as the errors of SQLite, of each decompressor and of the decoders.
        except Exception as error:
            if set("?#%") & set(str(self.file.path)) and "database" in str(error):
                cause = "SQLite cannot open it, and its path holds a ?, # or %."
                raise self.file.error(cause, "Take that out of the file's and its folders' names.") from error
            cause = f"It cannot be read as a ROS bag ({str(error).strip().rstrip('.')[:200]})."
            raise self.file.error(cause, REPAIR) from error


def _reader(path: Path) -> Reader:
    if not path.is_dir() and path.suffix in (".bag", ".active"):
        return rosbag1.Reader(path)
    return rosbag2.Reader(path)


def find_bags(files: list[SourceFile], out: Contribution) -> list[Bag]:
    folders: dict[PurePosixPath, list[SourceFile]] = defaultdict(list)
    for file in files:
        folders[file.name.parent].append(file)
    bags = []
    for name, members in folders.items():
        loose = [file for file in members if file.name.suffix in (".bag", ".active")]
        stores = [file for file in members if file not in loose]
        if stores and (folder := _ros2_folder(stores)):
            own_name = re.sub(r"(\.tar)?\.(zip|tar|tgz|txz|gz|bz2|xz)$", "", name.name or folder.name)
            bags.append(
                Bag(own_name, [SourceFile(name if name.name else stores[0].name, folder, stores[0].folder)])
            )
        else:
            loose += stores
        bags += _joined(loose, out)
    return bags


def _ros2_folder(files: list[SourceFile]) -> Path | None:
    """The folder of a bag with metadata, even if the user chose only one of its files."""
    folder = files[0].path.parent
    if (folder / METADATA).exists():
        return folder
    if all(file.name.name != METADATA for file in files):
        return None
    # Files from an archive have lost the names by which the metadata knows them.
    folder = Path(mkdtemp(dir=folder))
    for file in files:
        if re.fullmatch(r"[\w .+-]+", file.name.name):
            file.path.replace(folder / file.name.name)
    return folder


def _joined(files: list[SourceFile], out: Contribution) -> list[Bag]:
    """trial_1.bag may be a trial or the rest of trial_0.bag. Only their times tell."""
    spans_ns = {}
    for file in files:
        with out.skipping_bad_file(), Bag(file.name.stem, [file]).open() as [reader]:
            spans_ns[file] = reader.start_time, reader.end_time
    numbers = {file: int(match[2]) for file in files if (match := PIECE_NAME.fullmatch(_stem(file)))}
    runs: list[list[SourceFile]] = []
    for file in sorted(spans_ns, key=lambda file: spans_ns[file]):
        for run in runs:
            follows = file in numbers and numbers.get(run[-1]) == numbers[file] - 1
            if follows and abs(spans_ns[file][0] - spans_ns[run[-1]][1]) < MOST_BETWEEN_PIECES_NS:
                run.append(file)
                break
        else:
            runs.append([file])
    unreadable = {number: file for file, number in numbers.items() if file not in spans_ns}
    bags = []
    for run in runs:
        beside = (numbers[run[0]] - 1, numbers[run[-1]] + 1) if run[0] in numbers else ()
        if 0 in numbers.values() and (lost := [unreadable[each] for each in beside if each in unreadable]):
            reason = f"The unreadable {lost[0].name.name} may be part of the same recording."
            out.skip(run[0].name, f"{reason} Repair that, or if it is no part, move it away.")
        else:
            bags.append(Bag(_stem(run[0]).removesuffix("_0") if run[1:] else _stem(run[0]), run))
    return bags


def _stem(file: SourceFile) -> str:
    return PurePosixPath(file.name.name.removesuffix(".active")).stem
