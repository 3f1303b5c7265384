"""What the readers accept. Each limit is above real use: a 12-hour case at 250 Hz fits."""

MAX_RECORDING_S = 24 * 3600
MIN_RATE_HZ = 0.2
MAX_RATE_HZ = 5000
# Rows of a recording, and points of its clock once filled in at the median interval.
MAX_SAMPLES = 25_000_000
MAX_RECORDING_BYTES = 8 * 2**30
MAX_TABLE_BYTES = 2**30
MAX_WORKBOOK_BYTES = 2**30  # once unpacked
MAX_COLUMNS = 2000
MAX_SETTINGS_BYTES = 2**20
# Further rows with the same problem are counted in one last issue.
MAX_ISSUES_OF_A_KIND = 20
