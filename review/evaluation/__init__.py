"""What a model learns and is scored on, and its scores, summaries, traces and checks."""
