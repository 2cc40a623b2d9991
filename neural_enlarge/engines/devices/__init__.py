"""Finding the devices, and choosing one."""
