"""Readers of the files that users put in a study."""
