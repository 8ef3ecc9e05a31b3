"""One offline page that tells the story of a log, and steps through it."""
