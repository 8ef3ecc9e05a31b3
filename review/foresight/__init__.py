"""What a model expects beyond the next percept."""
