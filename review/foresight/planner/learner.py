"""Keeps the planner's first steps, and reads them anew when it changes its mind about the words."""

from review.foresight.planner.agent import Agent
from review.foresight.planner.knowledge import Knowledge
from review.foresight.planner.places import PlaceFinder
from review.foresight.planner.steps import Step
from review.foresight.planner.vocabulary import Survey, Vocabulary

MAX_KEPT_STEPS = 40_000  # steps, after which the vocabulary stands and they are let go
GROWTH = 1.2  # of the steps between surveys of it, so that all the readings cost a few times one


class Learner:
    def __init__(self) -> None:
        self._agent = Agent(Knowledge(Vocabulary()))
        self._steps: list[Step] = []
        self._read = 0  # how many of them the agent has observed
        self._next_survey = 2.0
        self._settled = False
        self._finder, self._survey = PlaceFinder(), Survey(None)

    def take(self, step: Step) -> None:
        if self._settled:
            self._agent.knowledge.observe(step)
            return
        self._steps.append(step)
        if step.changed:
            self._finder.observe(step.command, step.ended, step.begun)
            self._survey.observe(step)
        if len(self._steps) == MAX_KEPT_STEPS:
            self.agent()
            self._steps, self._survey, self._settled = [], Survey(None), True

    def agent(self) -> Agent:
        """Return an agent that knows all the steps so far."""
        if len(self._steps) >= min(self._next_survey, MAX_KEPT_STEPS):
            self._next_survey = GROWTH * len(self._steps)
            if (vocabulary := self._vocabulary()) != self._agent.knowledge.vocabulary:
                self._agent, self._read = Agent(Knowledge(vocabulary)), 0
        for step in self._steps[self._read :]:
            self._agent.knowledge.observe(step)
        self._read = len(self._steps)
        return self._agent

    def _vocabulary(self) -> Vocabulary:
        if (place := self._finder.shape) != self._survey.place:
            self._survey = Survey(place)
            for step in self._steps:
                if step.changed:
                    self._survey.observe(step)
        return self._survey.vocabulary()
