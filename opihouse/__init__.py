"""An analytical warehouse for robot-assisted surgery."""

from opihouse.api import build, connect
from opihouse.errors import OpihouseError

__all__ = ["OpihouseError", "build", "connect"]
