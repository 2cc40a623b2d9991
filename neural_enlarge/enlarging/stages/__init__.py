"""The steps that a frame goes through."""
