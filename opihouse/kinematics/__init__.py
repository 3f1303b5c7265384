"""Reads a robot's logs, in any layout, into checked columns with standard names."""
