"""What all three commands need, and that has nothing to do with games or percepts."""
