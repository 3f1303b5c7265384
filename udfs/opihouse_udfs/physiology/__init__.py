"""EEG and gaze numerics. The modules that need MNE import it inside their functions."""
