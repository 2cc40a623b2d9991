"""The controls for the settings."""
