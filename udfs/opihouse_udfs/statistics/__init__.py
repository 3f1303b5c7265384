"""Statistics of a cohort, vectorised across metrics. A row is a case, and NaN is an undefined value.

The modules say `import scipy`, which loads `scipy.stats` only once there is something to test.
"""
