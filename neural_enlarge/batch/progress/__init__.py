"""What a front hears while a batch runs, and keeping the computer awake meanwhile."""
