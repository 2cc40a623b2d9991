"""Which files, under what names, in what pipeline."""
