"""One module for each architecture that a checkpoint may hold."""
