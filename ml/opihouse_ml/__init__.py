"""Skill models, trained from the warehouse and scored on surgeons that they have not seen."""
