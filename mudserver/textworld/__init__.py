"""TextWorld's games, offered through the entry points that anyone's package would use."""
