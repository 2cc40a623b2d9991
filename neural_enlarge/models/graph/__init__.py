"""A network as plain data: its layers and its geometry."""
