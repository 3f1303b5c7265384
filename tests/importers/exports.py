"""Small made-up exports, and ways to look at a study."""

import numpy as np
import polars as pl

from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables import read_study_tables
from opihouse.study import Study

BORIS_HEADER = "Observation id\tObserver\tSubject\tBehavior\tBehavior type\tStart (s)\tStop (s)\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def anvil(steps=(("tunnel", 1.234, 20.5), ("closure", 30, 45)), video="007.mp4", coder="a1"):
    elements = "".join(
        f'<el start="{start}" end="{stop}"><attribute name="step">{step}</attribute></el>'
        for step, start, stop in steps
    )
    return (
        f'<annotation><head><video src="{video}"/><info key="coder">{coder}</info></head>'
        f'<body><track name="steps" type="primary">{elements}</track></body></annotation>'
    )


def elan(tiers, header=""):
    """Each tier is (name, label, start, stop), in whole seconds."""
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{s}" TIME_VALUE="{s * 1000}"/>' for s in range(20))
    body = "".join(
        f'<TIER TIER_ID="{name}"><ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="t{start}" '
        f'TIME_SLOT_REF2="t{stop}"><ANNOTATION_VALUE>{label}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION>'
        "</ANNOTATION></TIER>"
        for name, label, start, stop in tiers
    )
    body = f"<HEADER>{header}</HEADER><TIME_ORDER>{slots}</TIME_ORDER>{body}"
    return f"<ANNOTATION_DOCUMENT>{body}</ANNOTATION_DOCUMENT>"


def write_jigsaws(root, task="Needle_Passing", trials=("B001", "C002")):
    """Sixty frames. Block b is at x = b m, turned a quarter about z, with its gripper at b / 10."""
    turned = [0, -1, 0, 1, 0, 0, 0, 0, 1]
    frame = np.concatenate([[b, 0, 0.5, *turned, *[0] * 6, b / 10] for b in (1, 2, 3, 4)])
    for trial in trials:
        name = f"{task}_{trial}.txt"
        write(root / task / "kinematics" / "AllGestures" / name, ("  ".join(map(str, frame)) + "\r\n") * 60)
        write(root / task / "transcriptions" / name, "4 30 G1 \r\n31 60 G2 \r\n")
    meta = "".join(f"{task}_{trial}\t\tN\t16\t\t1\t2\t3\t4\t5\t1\r\n" for trial in trials)
    write(root / task / f"meta_file_{task}.txt", meta + "\r\n")
    return root


def rows(root, table, *columns):
    """Some columns of a table as a build would read it, sorted."""
    study = Study(root)
    frame = pl.DataFrame(getattr(read_study_tables(study, read_settings(study)), table))
    return frame.select(columns).sort(columns).rows()


def snapshot(root):
    files = [path for path in root.rglob("*") if path.is_file() and ".opihouse" not in path.parts]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}
