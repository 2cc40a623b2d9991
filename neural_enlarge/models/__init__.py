"""What to compute: networks as plain data, their files and where to find them."""
