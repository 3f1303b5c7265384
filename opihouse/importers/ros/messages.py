"""Decode the chosen topics of a bag into arrays."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore

from opihouse.errors import BadFileError
from opihouse.importers.framework.source_files import SourceFile
from opihouse.importers.ros.bags import REPAIR, Reader
from opihouse.readers import limits

Decoders = Mapping[str, Callable[[Any], Sequence[float]]]


def _pose(position: Any, turn: Any = None) -> tuple[float, ...]:
    quaternion = (turn.w, turn.x, turn.y, turn.z) if turn else (math.nan,) * 4
    return position.x, position.y, position.z, *quaternion


def _first(values: np.ndarray) -> tuple[float]:
    return (values[0] if len(values) else math.nan,)


POSES: Decoders = {
    "geometry_msgs/msg/PoseStamped": lambda each: _pose(each.pose.position, each.pose.orientation),
    "geometry_msgs/msg/Pose": lambda each: _pose(each.position, each.orientation),
    "geometry_msgs/msg/TransformStamped": lambda each: _pose(
        each.transform.translation, each.transform.rotation
    ),
    "geometry_msgs/msg/PointStamped": lambda each: _pose(each.point),
}
GRIPS: Decoders = {
    "sensor_msgs/msg/JointState": lambda each: _first(each.position),
    "std_msgs/msg/Float32": lambda each: (each.data,),
    "std_msgs/msg/Float64": lambda each: (each.data,),
}
PEDALS: Decoders = {
    "sensor_msgs/msg/Joy": lambda each: _first(each.buttons),
    "std_msgs/msg/Bool": lambda each: (each.data,),
}


class Messages(NamedTuple):
    """One topic, in the order of arrival. Times count from the bag's start, and a missing stamp is NaN."""

    arrival_s: np.ndarray
    stamp_s: np.ndarray
    values: np.ndarray  # of shape (messages, numbers)


def full_name(topic: str) -> str:
    """ROS 1 stores a topic as it was typed, with or without its leading slash."""
    return "/" + topic.lstrip("/")


def message_counts(readers: Sequence[Reader]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for reader in readers:
        for connection in reader.connections:
            counts[full_name(connection.topic)] += connection.msgcount
    return +counts


def _miscounted(file: SourceFile, topic: str, count: int) -> BadFileError:
    return file.error(f"It lists {count:,} messages on {topic}, but holds another number.", REPAIR)


def read_messages(
    file: SourceFile, readers: Sequence[Reader], wanted: Mapping[str, Decoders]
) -> dict[str, Messages]:
    """Only standard types are read, so a lab's own definitions in the bag are never parsed."""
    counts, start_ns = message_counts(readers), readers[0].start_time
    total = sum(counts[topic] for topic in wanted)
    limits.refuse_above(limits.MAX_SAMPLES, total, "messages of arms and pedals", str(file.name))
    numbers = {topic: array("d") for topic in wanted}
    unread = Counter({topic: counts[topic] for topic in wanted})
    for reader in readers:
        connections = [each for each in reader.connections if full_name(each.topic) in wanted]
        for each in connections:
            if each.msgtype not in (decoders := wanted[full_name(each.topic)]):
                known = ", ".join(name.rpartition("/")[2] for name in decoders)
                cause = f"{each.topic} holds {each.msgtype}, and not one of {known}."
                raise file.error(cause, "Choose another with --topic NAME=TOPIC, or none with --topic NAME=.")
        if isinstance(reader, rosbag1.Reader):
            deserialize = get_typestore(Stores.ROS1_NOETIC).deserialize_ros1
        else:
            deserialize = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr
        for connection, arrival_ns, data in reader.messages(connections) if connections else ():
            topic, message = full_name(connection.topic), deserialize(data, connection.msgtype)
            header = getattr(message, "header", None)
            stamp_ns = header.stamp.sec * 10**9 + header.stamp.nanosec if header else 0
            times_ns = arrival_ns - start_ns, stamp_ns - start_ns if stamp_ns else math.nan
            numbers[topic].extend((*times_ns, *wanted[topic][connection.msgtype](message)))
            unread[topic] -= 1
            if unread[topic] < 0:  # The limit rests on the listed counts.
                raise _miscounted(file, topic, counts[topic])
    if wrong := [topic for topic, count in unread.items() if count]:
        raise _miscounted(file, wrong[0], counts[wrong[0]])
    tables = {topic: np.frombuffer(each).reshape(counts[topic], -1) for topic, each in numbers.items()}
    return {
        topic: Messages(rows[:, 0] / 1e9, rows[:, 1] / 1e9, rows[:, 2:]) for topic, rows in tables.items()
    }
