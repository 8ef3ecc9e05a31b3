"""Judges a log's commands by what a world model knows in hindsight."""
