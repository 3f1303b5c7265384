"""Reads EEG and gaze files, and keeps each preprocessed recording in the store."""

INSTALL = 'Install it from a checkout of opihouse: `pip install ".[multimodal]"`.'
