"""Finds an EEG's dropouts, true scale, faulty channels and mains frequency, and reports them."""

from dataclasses import dataclass

import numpy as np

from opihouse.errors import BadFileError
from opihouse.physiology.eeg_channels import FAULTS, Channels
from opihouse.physiology.eeg_file import EegFile
from opihouse.settings.physiology import EegSettings
from opihouse_udfs.physiology import quality

MAINS_DOMINANCE = 10.0


@dataclass(frozen=True)
class Inspection:
    dropouts: np.ndarray
    scale: float
    amplitude_uv: np.ndarray
    eog: np.ndarray  # the EOG channels that work
    mains_hz: int | None


def inspect_eeg(file: EegFile, channels: Channels, settings: EegSettings) -> Inspection:
    """Also gives each faulty channel its status."""
    montage = channels.montage
    require_channels(file, channels)
    dropouts = _find_dropouts(file, montage)
    observed = file.samples_uv[:, ~dropouts] if dropouts.any() else file.samples_uv
    spectrum = quality.Spectrum.of(observed, file.rate_hz)
    amplitude = np.nan_to_num(spectrum.amplitude)
    scale = _choose_scale(
        file, amplitude[montage], np.array([np.abs(observed[at]).max() for at in montage]), settings
    )

    eog = np.flatnonzero(channels.statuses == "eog")
    if settings.find_bad_channels:
        checked = np.concatenate([montage, eog])
        rows = [observed[index] for index in checked]
        faults = np.array(quality.channel_faults(rows, file.rate_hz, amplitude[checked] * scale))
        channels.statuses[montage] = faults[: len(montage)]
        eog = eog[np.isin(faults[len(montage) :], ("good", "noisy"))]
        _report_faults(file, channels)
    good = quality.Spectrum(spectrum.frequencies_hz, spectrum.density[montage[channels.is_good]])
    return Inspection(dropouts, scale, amplitude * scale, eog, _choose_mains(file, good, settings))


def require_channels(file: EegFile, channels: Channels) -> None:
    if not len(channels.montage):
        remedy = "Check eeg.channel_names and eeg.exclude_channels in study.yml."
        raise BadFileError(file.name, "It has no EEG channels.", remedy)


def _find_dropouts(file: EegFile, montage: np.ndarray) -> np.ndarray:
    dropouts = quality.find_dropouts([file.samples_uv[index] for index in montage], file.rate_hz)
    for start_s, stop_s in file.bad_spans_s:
        dropouts[max(0, round(start_s * file.rate_hz)) : round(stop_s * file.rate_hz)] = True
    if (~dropouts).sum() < round(file.rate_hz):
        raise BadFileError(file.name, "It is flat or marked bad throughout.", "Check the export's channels.")
    if (lost_s := file.recorded_s - (~dropouts).sum() / file.rate_hz) > 1:
        cause = f"{lost_s:.1f} s of it are flat on every channel or marked bad, and were left out."
        file.warn(cause, "Check the amplifier's connection.")
    return dropouts


def _choose_scale(file: EegFile, amplitude: np.ndarray, peak: np.ndarray, settings: EegSettings) -> float:
    scale = quality.plausible_scale(amplitude, peak) if settings.scale == "auto" else settings.scale
    if scale != 1 and settings.scale == "auto":
        cause = (
            "In the unit that it states, its median channel would reach "
            f"{np.nanmedian(peak):.3g} µV with an RMS of "
            f"{np.median(amplitude):.3g} µV, which scalp EEG never does, so its "
            f"values were multiplied by {scale:g}."
        )
        file.warn(cause, "Set eeg.scale in study.yml to confirm or change that.")
    low_uv, high_uv = quality.PLAUSIBLE_UV
    if not low_uv <= (median_uv := scale * np.median(amplitude)) < high_uv:
        cause = (
            f"Its median channel has an RMS of {median_uv:.2g} µV from 2 to "
            "40 Hz, which is not brain activity."
        )
        file.warn(cause, "Check that the cap was connected, and eeg.scale in study.yml.")
    return scale


def _report_faults(file: EegFile, channels: Channels) -> None:
    faulty = "; ".join(f"{fault}: {', '.join(names)}" for fault in FAULTS if (names := channels.named(fault)))
    if channels.is_good.mean() < 0.5:
        remedy = "Export it again, or list the channels that were not connected in eeg.exclude_channels."
        raise BadFileError(file.name, f"Most of its channels are unusable ({faulty}).", remedy)
    if faulty:
        fate = "interpolated from their neighbours" if channels.can_interpolate else "missing"
        cause = f"Some channels have no band power, and are {fate} in the network's input ({faulty})."
        file.warn(cause, "Check those electrodes.")


def _choose_mains(file: EegFile, spectrum: quality.Spectrum, settings: EegSettings) -> int | None:
    found_hz = quality.find_mains(spectrum)
    mains_hz = found_hz if settings.mains_hz == "auto" else settings.mains_hz or None
    if found_hz and mains_hz and found_hz != mains_hz:
        file.warn(f"Its mains line is at {found_hz} Hz, not {mains_hz} Hz.", "Change eeg.mains_hz.")
    elif found_hz and (times := quality.mains_to_signal(spectrum, found_hz)) > MAINS_DOMINANCE:
        cause = f"Mains noise has {times:.0f} times the power of everything from 2 to 40 Hz."
        file.warn(cause, "The electrodes' contact may have been poor: treat its values with care.")
    return mains_hz
