"""Numerics and statistics that know nothing of studies, and the UDFs that expose them to SQL."""
