"""The deconvolution against the phase shift, as data."""
