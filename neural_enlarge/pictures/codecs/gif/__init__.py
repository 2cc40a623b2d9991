"""GIF, still or animated."""
