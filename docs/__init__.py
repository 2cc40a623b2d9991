"""The manual, installed as `neural_enlarge.manual` so that Help works offline."""
