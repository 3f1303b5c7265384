"""The base of every part of `study.yml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # A misspelt setting must not fall back to its default in silence.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
