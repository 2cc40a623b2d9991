"""Enlarge pictures with a sub-pixel neural network."""

__version__ = "0.1.0"
