"""The labelled rows that a run learns from, whatever its family."""

from dataclasses import KW_ONLY, dataclass, field

import numpy as np


@dataclass(frozen=True)
class Examples:
    """One row per case, window or frame. `labels` are ratings or, with `classes`, positions among those."""

    case_ids: np.ndarray
    surgeons: np.ndarray
    labels: np.ndarray
    classes: list[str]
    _: KW_ONLY
    level: str = "case"  # what one row is
    spans: dict[str, np.ndarray] = field(default_factory=dict)  # step, start_s and stop_s of part of a case

    @property
    def lead_metric(self) -> str:
        return "auc" if self.classes else "spearman"

    @property
    def surgeon_count(self) -> int:
        return len(np.unique(self.surgeons))

    @property
    def scored_classes(self) -> list[int]:
        """Of two classes, the second is the positive one."""
        return [1] if len(self.classes) == 2 else list(range(len(self.classes)))

    def surgeons_per_class(self) -> list[int]:
        return [len(np.unique(self.surgeons[self.labels == code])) for code in range(len(self.classes))]
