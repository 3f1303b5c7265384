"""Objective performance indicators (OPIs) under hard and uncertain step boundaries."""
