"""ROS 1 bags (.bag) and ROS 2 bags (.db3 or .mcap), such as the da Vinci Research Kit records."""

from collections import Counter
from functools import partial
from importlib.util import find_spec
from pathlib import PurePosixPath

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import FORMULA, Contribution
from opihouse.importers.framework.marks import case_matcher
from opihouse.importers.framework.source_files import SourceFile
from opihouse.importers.ros.topics import parse_named
from opihouse.kinematics.imported_logs import PARQUET_MARK

OPTIONS = ("case_id", "topics", "clock")
ENDINGS = (".bag", ".bag.active", ".db3", ".mcap", ".db3.zstd", ".mcap.zstd")


def wanted(name: PurePosixPath) -> bool:
    return name.name == "metadata.yaml" or name.name.endswith(ENDINGS)


def read(files: list[SourceFile], out: Contribution) -> None:
    if find_spec("rosbags") is None:
        raise OpihouseError(
            'ROS bags need the `ros` extra. Install it from a checkout of opihouse: `pip install ".[ros]"`.'
        )
    from opihouse.importers.ros.bags import find_bags
    from opihouse.importers.ros.recording import read_recording

    named, bags = parse_named(out.options.topics), find_bags(files, out)
    if out.options.case_id and len(bags) > 1:
        raise OpihouseError(f"--case would merge {len(bags)} bags. Import each by itself, or leave it out.")
    as_in_study = case_matcher(out)
    case_ids = [as_in_study(name) or name for name in (out.options.case_id or bag.name for bag in bags)]
    uses = Counter(case_id.casefold() for case_id in case_ids)
    for bag, case_id in zip(bags, case_ids, strict=True):
        with out.skipping_bad_file():
            if uses[case_id.casefold()] > 1:
                cause = f"Another bag is called {case_id} too."
                raise bag.file.error(cause, "Rename them, or import each by itself with --case.")
            if set(case_id) & set("/\\:") or FORMULA.match(case_id):
                cause = f"{case_id} cannot be the name of a case and its log."
                raise bag.file.error(cause, "Rename the bag, or import it by itself with --case.")
            recording = read_recording(bag, named, out)
            write = partial(recording.write_parquet, metadata={PARQUET_MARK: "rosbag"})
            out.add_row("cases", case_id=case_id, surgeon_id=None)
            out.add_file(f"kinematics/{case_id}.parquet", write, bag.file.origin)
            if not as_in_study(case_id):
                out.note(
                    "Bags do not name the surgeon, so list each case with its surgeon_id in your cases table."
                )
