"""The boundary-resampling study, which compares hard and expected OPIs."""
