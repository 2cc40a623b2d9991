"""Readers of model files, ours and other people's."""
