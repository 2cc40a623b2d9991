"""Making the int8 weights of the bundled models from their float ones."""
