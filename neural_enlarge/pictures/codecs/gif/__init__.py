"""GIF, still or animated."""

from neural_enlarge.pictures.codecs.gif.reader import read, read_header
from neural_enlarge.pictures.codecs.gif.writer import write

__all__ = ["read", "read_header", "write"]
