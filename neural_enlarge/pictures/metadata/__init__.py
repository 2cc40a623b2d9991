"""EXIF, XMP and IPTC: reading, correcting and carrying them over."""
