"""The record of what was written, and the safe writing of results."""
