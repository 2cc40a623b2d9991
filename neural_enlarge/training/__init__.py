"""Making and scoring models."""
