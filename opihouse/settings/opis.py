from opihouse.settings.section import Section


class OpiSettings(Section):
    pass
