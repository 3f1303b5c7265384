from opihouse.settings.section import Section


class PhysiologySettings(Section):
    pass
