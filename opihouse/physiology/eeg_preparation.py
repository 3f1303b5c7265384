"""The paper's EEG preprocessing, from a device's file to the store."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from opihouse.physiology.eeg_channels import FAULTS, Channels, Montages, identify_channels
from opihouse.physiology.eeg_file import EegFile, open_eeg
from opihouse.physiology.eeg_inspection import inspect_eeg, require_channels
from opihouse.physiology.stored import content_key, save_arrays
from opihouse.readers.prepared import Prepared, Row
from opihouse.settings.physiology import EegSettings
from opihouse.study import Study
from opihouse_udfs.physiology import components, filters, spatial
from opihouse_udfs.physiology.band_power import frame_band_power

FEWEST_FOR_REFERENCE = 4
FEWEST_FOR_LAPLACIAN = 16
BLOCK_SAMPLES = 2**16


def glance_at_eeg(study: Study, paths: Sequence[Path], settings: EegSettings, montages: Montages) -> Prepared:
    """Read only its headers, marks and trigger channels."""
    file = open_eeg(paths[0], study.relative(paths[0]), settings.keep_after_pause)
    require_channels(file, identify_channels(file.labels, settings, montages))
    return Prepared({"duration_s": file.duration_s}, file.issues, _described(file))


def prepare_eeg(study: Study, paths: Sequence[Path], settings: EegSettings, montages: Montages) -> Prepared:
    file = open_eeg(paths[0], study.relative(paths[0]), settings.keep_after_pause)
    channels = identify_channels(file.labels, settings, montages)
    found = inspect_eeg(file, channels, settings)
    rate_hz = min(file.rate_hz, float(settings.model_rate_hz))
    sections = filters.design_filter(file.rate_hz, found.mains_hz, settings.band_hz or None)
    rows = [file.samples_uv[index] for index in (*channels.montage, *found.eog)]
    filtered = filters.filter_and_resample(rows, file.rate_hz, sections, rate_hz, found.dropouts)
    filtered *= found.scale
    eeg_uv, eog_uv = np.split(filtered, [len(channels.montage)])

    dropouts = found.dropouts[(np.arange(eeg_uv.shape[1]) * (file.rate_hz / rate_hz)).astype(int)]
    cleaning, removed = _cleaning_matrix(file, channels, settings, eeg_uv, eog_uv, rate_hz, dropouts)
    for block in np.split(eeg_uv, range(BLOCK_SAMPLES, eeg_uv.shape[1], BLOCK_SAMPLES), axis=1):
        block[:] = cleaning.astype(np.float32) @ block
    power = frame_band_power(eeg_uv, rate_hz, dropouts)

    has_laplacian = _takes_laplacian(file, channels, settings)
    if has_laplacian:
        signal = eeg_uv.T @ spatial.surface_laplacian(channels.positions).T.astype(np.float32)
    else:
        signal = np.ascontiguousarray(eeg_uv.T)
    row = {
        "content_key": content_key(signal, power),
        "duration_s": file.duration_s,
        "observed_share": 1 - found.dropouts.mean(),
        "rate_hz": file.rate_hz,
        "model_rate_hz": rate_hz,
        "model_unit": "uV/cm2" if has_laplacian else "uV",
        "channels": channels.named("good", *FAULTS),
        "channel_details": channels.rows(found.amplitude_uv),
        "scale": found.scale,
        "mains_hz": found.mains_hz,
        "triggers_s": file.triggers_s,
        "started_at": file.started_at and file.started_at.isoformat(),
    }
    return Prepared(
        row | removed, file.issues, _described(file), partial(save_arrays, signal=signal, power=power)
    )


def _described(file: EegFile) -> str:
    return (
        f"{file.duration_s:.1f} s at {file.rate_hz:g} Hz, {len(file.labels)} channels, "
        f"{len(file.triggers_s)} triggers"
    )


def _cleaning_matrix(
    file: EegFile,
    channels: Channels,
    settings: EegSettings,
    eeg_uv: np.ndarray,
    eog_uv: np.ndarray,
    rate_hz: float,
    dropouts: np.ndarray,
) -> tuple[np.ndarray, Row]:
    """Re-references the good channels, removes artefacts from them, and fills in the faulty ones."""
    is_good, removed = channels.is_good, {}
    matrix = picking = np.eye(len(is_good))[is_good]
    is_referenced = settings.average_reference and is_good.sum() >= FEWEST_FOR_REFERENCE
    if is_referenced:
        matrix = spatial.average_reference(len(matrix)) @ matrix

    is_enough = (
        is_good.sum() >= components.FEWEST_CHANNELS and (~dropouts).sum() / rate_hz >= components.SHORTEST_S
    )
    if (settings.remove_ocular or settings.remove_muscle) and is_enough:
        found = components.find_components(
            matrix @ components.excerpt(eeg_uv, rate_hz, dropouts),
            components.excerpt(eog_uv, rate_hz, dropouts) if len(eog_uv) else eog_uv,
            rate_hz,
            channels.positions[is_good] if channels.has_positions else None,
        )
        ocular, muscle = found.is_ocular & settings.remove_ocular, found.is_muscle & settings.remove_muscle
        matrix = found.removal(ocular | muscle) @ matrix
        removed = {"ocular_components": int(ocular.sum()), "muscle_components": int(muscle.sum())}
    elif settings.remove_ocular or settings.remove_muscle:
        cause = (
            f"Ocular and muscle components were not removed: that takes {components.FEWEST_CHANNELS} good "
            f"channels and {components.SHORTEST_S} s."
        )
        file.warn(cause, "Set eeg.remove_ocular and eeg.remove_muscle to false to treat all files alike.")

    if not channels.can_interpolate:
        return np.where(is_good[:, None], picking.T @ matrix, np.nan), removed
    matrix = spatial.interpolation(channels.positions, is_good) @ matrix
    return spatial.average_reference(len(matrix)) @ matrix if is_referenced else matrix, removed


def _takes_laplacian(file: EegFile, channels: Channels, settings: EegSettings) -> bool:
    if not channels.has_positions:
        cause = (
            "Its channel names are not 10-05 sites, so it has no scalp regions and no Laplacian, and blinks "
            "are found only through EOG channels."
        )
        file.warn(cause, "Map the names to the nearest sites with eeg.channel_names in study.yml.")
        return False
    if settings.laplacian and len(channels.montage) < FEWEST_FOR_LAPLACIAN:
        cause = f"The surface Laplacian was not applied: it takes {FEWEST_FOR_LAPLACIAN} channels."
        file.warn(cause, "Set eeg.laplacian to false.")
        return False
    return settings.laplacian
