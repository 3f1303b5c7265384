"""Operations across channels. Each is a matrix, so that a recording passes through their product once."""

from typing import Any

import numpy as np

HEAD_RADIUS_M = 0.095
SQUARE_CM_PER_SQUARE_M = 1e4


def average_reference(channels: int) -> np.ndarray:
    return np.eye(channels) - 1 / channels


def interpolation(positions: np.ndarray, is_good: np.ndarray) -> np.ndarray:
    """From the good channels to all of them, by spherical splines, which smooth away local activity."""
    if is_good.all():
        return np.eye(len(is_good))
    impulses = _impulses(positions)
    impulses.info["bads"] = [name for name, good in zip(impulses.ch_names, is_good, strict=True) if not good]
    return np.asarray(impulses.interpolate_bads(origin=(0, 0, 0), verbose="error").get_data()[:, is_good])


def surface_laplacian(positions: np.ndarray) -> np.ndarray:
    """From microvolts to current source density in microvolts per square centimetre (Perrin et al. 1989).

    The spherical-spline Laplacian favours shallow, local sources, and is least sure at the edge of the cap.
    """
    from mne.preprocessing import compute_current_source_density

    density = compute_current_source_density(_impulses(positions), (0, 0, 0, HEAD_RADIUS_M), verbose="error")
    return np.asarray(density.get_data()) / SQUARE_CM_PER_SQUARE_M


def _impulses(positions: np.ndarray) -> Any:
    """A recording of the identity matrix, which a linear operation of MNE turns into its own matrix."""
    import mne

    info = mne.create_info(len(positions), 1.0, "eeg")
    sites = dict(zip(info.ch_names, positions * HEAD_RADIUS_M, strict=True))
    info.set_montage(mne.channels.make_dig_montage(sites, coord_frame="head"), verbose="error")
    return mne.io.RawArray(np.eye(len(positions)), info, verbose="error")
