"""What `study.yml` may say. Each module holds the settings of one part of the product."""

from typing import Annotated

from pydantic import Field

from opihouse.settings.features import FeatureSettings
from opihouse.settings.files import FileSettings
from opihouse.settings.opis import OpiSettings
from opihouse.settings.physiology import PhysiologySettings
from opihouse.settings.statistics import StatisticsSettings


# The last base's settings come first in a new study.yml.
class Settings(PhysiologySettings, StatisticsSettings, OpiSettings, FeatureSettings, FileSettings):
    synthetic: bool = Field(False, description="Marks a simulated study wherever it shows.")
    accept: list[Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(
        default_factory=list,
        description="Cases that you found sound: lifts their holds on suspicion, and their need of a log.",
    )
