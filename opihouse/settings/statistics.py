from opihouse.settings.section import Section


class StatisticsSettings(Section):
    pass
