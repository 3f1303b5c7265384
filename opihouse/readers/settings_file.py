import yaml

from opihouse.settings import Settings
from opihouse.study import Study


def read_settings(study: Study) -> Settings:
    if not study.settings_file.exists():
        return Settings()
    return Settings.model_validate(yaml.safe_load(study.settings_file.read_bytes()) or {})
