"""What Python and SQL must agree on. SQL reads the numbers as variables of the same names."""

# Times closer than this are the same moment.
TIME_TOLERANCE_S = 1e-6
# A boundary or event this close to a recording's edge is on the recording.
EDGE_MARGIN_SAMPLES = 1
# A clock may run this much slower than a grid, but nothing is upsampled.
LEAST_RATE_SHARE = 0.98
# A track that travels less is motionless: a ratio over its path would describe rounding errors.
MOTIONLESS_MM = 0.01
# The step of a value that belongs to no span of time, such as a rating of the case or an outcome.
WHOLE_CASE = "whole_case"
# Every study has the OPIs of these, if only as NULL.
PAPER_EVENTS = ("camera_clutch", "energy_use", "hand_clutch")
