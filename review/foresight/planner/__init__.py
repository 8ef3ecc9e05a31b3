"""A bot that learns a world from its percepts, and plans toward what it is told to want."""

from review.foresight.planner.policy import Planner, planner

__all__ = ["Planner", "planner"]
