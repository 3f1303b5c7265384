"""Reads, preprocesses and measures EEG and gaze recordings."""

INSTALL = 'Install it from a checkout of opihouse: `pip install ".[multimodal]"`.'
