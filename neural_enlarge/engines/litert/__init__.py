"""The LiteRT backend: the bundled models in int8, on the processor."""
