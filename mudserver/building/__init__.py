"""Tools for people who build worlds: check, map and generate."""
