"""Models that are trained from the warehouse, and scored on surgeons whom they have not seen.

The modules here are the core that every family of models shares. Each folder is one family.
"""
