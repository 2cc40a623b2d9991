"""What a batch will do, worked out before any picture is read."""
