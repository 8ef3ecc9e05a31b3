from mudserver.percepts import Header
from mudserver.rules.rule import Rule
from review.planner.execution import WAIT, Execution, Purpose, Step
from review.planner.grounding import Operator
from review.worldmodel.live import LiveModel
from review.worldmodel.schemas import Schema
from tests.support import percept

ROUND = "A strike me rat"
HURT = f"{ROUND}; - health me well; + health me hurt"
DYING = f"{ROUND}; - health me hurt; + health me dying"
ATTACK, OVER = "A attack me rat; + fighting me rat", "- fighting me rat"
DEATH = f"{ROUND}; E die me; {OVER}; - health me dying; + health me well"
WIN = ATTACK, ROUND, f"{ROUND}; E die rat; {OVER}"
FLIGHT = ATTACK, HURT, DYING, f"A flee me; {OVER}"
BETTER = "- health me dying; + health me hurt"
# The second began when it was hurt already, so deaths alone do not show that as a step on the way.
DEATHS = ATTACK, HURT, DYING, DEATH, "- health me well; + health me hurt", ATTACK, DYING, DEATH


def taught(*steps):
    model = LiveModel(is_bad=lambda effects: ("E", ("die", ("SELF",))) in effects)
    model.perceive(Header(1, player="me", automatic=("strike",)))
    for t, step in enumerate(("+ health me well; + rat rat", *steps)):
        for text in step.split(";"):
            model.perceive(percept(text, float(t)))
    model.flush()
    return model


def warnings_after(*steps):
    return [args[1] for _, args in taught(*steps).duratives.precursors.states]


def test_a_fight_given_up_shows_what_comes_before_the_warning():
    assert warnings_after(*WIN, *WIN, *DEATHS) == ["dying"]
    assert warnings_after(*WIN, *WIN, *DEATHS, *FLIGHT) == ["hurt", "dying"]


def test_it_recovers_before_it_sets_out_for_a_fight_by_whatever_way():
    def step(verb, **more):
        schema = Schema(Rule(on=("A", verb, "SELF")), **more)
        return Step(Operator(schema, (), None, None, [], [], [], [], []))

    model = taught(*WIN, *WIN, *DEATHS, *FLIGHT, BETTER, "E tick", "E tick")
    now, climb = model.now + 2.5, step("climb")
    assert Execution(Purpose.PLANNING, [climb]).next(model, now, None) == ("climb", ("SELF",))
    plan = Execution(Purpose.PLANNING, [climb, step("attack", seconds=5.0)])
    assert plan.next(model, now, None) == WAIT
