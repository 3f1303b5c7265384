"""Skill models on kinematic features and OPIs."""
