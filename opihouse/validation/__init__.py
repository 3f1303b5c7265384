"""The Monte Carlo study of step boundaries, which compares hard and expected OPIs."""
