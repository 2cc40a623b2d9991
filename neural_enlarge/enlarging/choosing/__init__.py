"""Judges from its pixels what a picture needs."""
