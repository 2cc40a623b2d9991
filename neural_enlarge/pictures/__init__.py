"""Files to pictures and back, with everything that must survive."""
