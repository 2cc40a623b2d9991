"""Bundled models, the catalogue, the icon, the sample picture and credits."""
