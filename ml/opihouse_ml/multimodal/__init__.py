"""Skill models on EEG and gaze. Only `network` imports TensorFlow, so import that where it is used."""
