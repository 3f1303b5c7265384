"""Simulated ROS bags."""

from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

START_S = 1_700_000_000
LATENCY_S = 0.002
typestore = cache(get_typestore)


def circle_m(time_s, radius_mm=20, phase=0):
    """One turn in 4 s."""
    angle = np.pi / 2 * np.asarray(time_s) + phase
    return np.column_stack([np.cos(angle), np.sin(angle), np.full_like(angle, 5)]) * radius_mm / 1000


def poses(time_s, position_m=None, kind="PoseStamped", stamp_s=None, arrival_s=None):
    """Each message is (arrival, stamp, type, value), with times from START_S and None for no stamp."""
    position_m = circle_m(time_s) if position_m is None else position_m
    stamp_s = time_s if stamp_s is None else stamp_s
    arrival_s = time_s + LATENCY_S if arrival_s is None else arrival_s
    return [(at, stamp, kind, xyz) for at, stamp, xyz in zip(arrival_s, stamp_s, position_m, strict=True)]


def jaw(time_s):
    return [(at + LATENCY_S, at, "JointState", np.sin(at)) for at in time_s]


def pedal(*states, kind="Joy"):
    """Each state is (time, button)."""
    return [(at + LATENCY_S, at, kind, button) for at, button in states]


def _ns(time_s):
    return START_S * 10**9 + round(time_s * 1e9)


def _message(store, is_ros1, stamp_s, kind, value):
    def make(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    stamp = make("builtin_interfaces/Time", *divmod(0 if stamp_s is None else _ns(stamp_s), 10**9))
    header = make("std_msgs/Header", *[0] * is_ros1, stamp, "")
    if kind == "Joy":
        return make("sensor_msgs/Joy", header, np.zeros(0, np.float32), np.array([value], np.int32))
    if kind == "JointState":
        return make("sensor_msgs/JointState", header, ["jaw"], np.array([value]), np.zeros(0), np.zeros(0))
    if kind in ("Bool", "Float32", "String"):
        return make(f"std_msgs/{kind}", value)
    turn = make("geometry_msgs/Quaternion", 0, 0, 0.6, 0.8)
    if kind == "TransformStamped":
        transform = make("geometry_msgs/Transform", make("geometry_msgs/Vector3", *value), turn)
        return make("geometry_msgs/TransformStamped", header, "", transform)
    point = make("geometry_msgs/Point", *value)
    if kind == "PointStamped":
        return make("geometry_msgs/PointStamped", header, point)
    pose = make("geometry_msgs/Pose", point, turn)
    return pose if kind == "Pose" else make("geometry_msgs/PoseStamped", header, pose)


def write_bag(path, topics, storage="SQLITE3", compression=None):
    """A ROS 1 bag if the name ends in .bag, else the folder of a ROS 2 bag."""
    path.parent.mkdir(parents=True, exist_ok=True)
    is_ros1 = path.suffix == ".bag"
    store = typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    if is_ros1:
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        serialize = store.serialize_cdr
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    rows = sorted(((topic, *each) for topic in topics for each in topics[topic]), key=lambda row: row[1])
    connections = {}
    with writer:
        for topic, arrival_s, *content in rows:
            message = _message(store, is_ros1, *content)
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(connections[topic], _ns(arrival_s), serialize(message, message.__msgtype__))
    return path
