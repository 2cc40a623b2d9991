"""A picture, or a region of one, made larger. No files and no framework."""
