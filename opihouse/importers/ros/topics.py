"""Which topic holds each hand, instrument, gripper and pedal, by the names of CRTK and of dVRK 1."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from opihouse.errors import OpihouseError
from opihouse.importers.framework.source_files import SourceFile
from opihouse.settings.input_files import TRACK_PATTERN

POSE = "measured_cp|position_cartesian_current"
LOCAL_POSE = "local/measured_cp|position_cartesian_local_current"
GRIPS = ("gripper/measured_js", "jaw/measured_js", "state_gripper_current", "state_jaw_current")
# What a topic's name ends in, best first. Only the hands' plain poses share one frame. An instrument's is
# relative to the camera, so its local pose is preferred.
TRACKS = {
    "left": [rf"MTML\d?/({POSE})"],
    "right": [rf"MTMR\d?/({POSE})"],
    **{f"tool_psm{arm}": [f"PSM{arm}/({LOCAL_POSE})", f"PSM{arm}/({POSE})"] for arm in (1, 2, 3)},
    "camera": [rf"ECM\d?/({POSE})", rf"ECM\d?/({LOCAL_POSE})"],
}
PEDALS = [
    ("hand_clutch", ["footpedals/clutch", r"console\d?/clutch"]),
    ("camera_clutch", ["footpedals/camera", r"console\d?/camera"]),
    ("energy_use", ["footpedals/coag"]),
    ("energy_use", ["footpedals/bicoag"]),
]


@dataclass
class Topics:
    poses: dict[str, str] = field(default_factory=dict)
    """By track."""
    grips: dict[str, str] = field(default_factory=dict)
    pedals: list[tuple[str, str]] = field(default_factory=list)
    """Events and their topics. An event may have several."""


def parse_named(options: Collection[str]) -> dict[str, str]:
    """By track, gripper or event, the topic that the user gave it. An empty one leaves it out."""
    named = {}
    for option in options:
        match = re.fullmatch(r"([a-z][a-z0-9_]*)=/?(\S*)", option.strip())
        if not match or match[1] in named:
            raise OpihouseError(
                f"--topic {option} should give a name once, in lower case, and its topic, as in "
                "left=/hand/pose, tool_needle=/arm/pose, tool_needle_grip=/arm/jaw or energy_use=/pedal."
            )
        named[match[1]] = match[2] and f"/{match[2]}"
    return named


def choose_topics(file: SourceFile, found: Collection[str], named: Mapping[str, str]) -> Topics:
    """`found` are the topics that have messages, each with a leading slash."""
    # The set-up joints publish under the names of the arms that they carry.
    free = [topic for topic in sorted(found) if topic not in named.values() and "/SUJ/" not in topic]

    def default(name: str, endings: list[str]) -> str | None:
        for ending in [] if name in named else endings:
            matches = [topic for topic in free if re.fullmatch(f".*/{ending}", topic)]
            if len(matches) > 1:
                cause = f"{' and '.join(matches)} could each be {name}."
                raise file.error(cause, f"Choose one, as in --topic {name}={matches[0]}.")
            if matches:
                return matches[0]
        return None

    topics = Topics()
    for name, topic in named.items():
        if not topic:
            continue
        if topic not in found:
            raise file.error(f"It has no messages on {topic}. {listed(found)}", f"Correct --topic {name}.")
        if re.fullmatch(f"({TRACK_PATTERN})_grip", name):
            topics.grips[name.removesuffix("_grip")] = topic
        elif re.fullmatch(TRACK_PATTERN, name):
            topics.poses[name] = topic
        else:
            topics.pedals.append((name, topic))
    arms = {_arm(topic) for topic in topics.poses.values()}
    free = [topic for topic in free if _arm(topic) not in arms]
    topics.poses |= {track: pose for track, endings in TRACKS.items() if (pose := default(track, endings))}
    topics.pedals += [(event, pedal) for event, endings in PEDALS if (pedal := default(event, endings))]
    for track, pose in topics.poses.items():
        grips = [topic for ending in GRIPS if (topic := _arm(pose) + ending) in found]
        if grips and f"{track}_grip" not in named:
            topics.grips[track] = grips[0]
    if orphans := topics.grips.keys() - topics.poses.keys():
        track = min(orphans)
        raise file.error(
            f"{track} has a gripper but no position.", f"Give it one with --topic {track}=TOPIC."
        )
    if not topics.poses.keys() - {"camera"}:
        cause = f"No topic has the dVRK's name for a hand or an instrument. {listed(found)}"
        raise file.error(cause, "Name them, as in --topic left=TOPIC --topic tool_needle=TOPIC.")
    return topics


def _arm(pose_topic: str) -> str:
    """The namespace that an arm's topics share."""
    return re.sub(f"({LOCAL_POSE}|{POSE})$", "", pose_topic)


def listed(topics: Collection[str], most: int = 12) -> str:
    return (
        f"Its topics are {', '.join(sorted(topics)[:most]) or 'none'}{' and others' * (len(topics) > most)}."
    )
