"""The queue of pictures."""
