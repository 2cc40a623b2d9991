"""The models that can be chosen: bundled, added and downloadable."""
