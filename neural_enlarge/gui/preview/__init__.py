"""The before and after view."""
