"""Starting a batch and showing its progress."""
