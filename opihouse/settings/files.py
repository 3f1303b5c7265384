from opihouse.settings.section import Section


class FileSettings(Section):
    pass
