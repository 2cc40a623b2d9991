"""The speed comparison's tab."""
