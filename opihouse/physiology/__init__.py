"""Reads EEG and gaze files, and keeps each preprocessed recording in the store."""
