"""Training examples, made from sharp pictures."""
