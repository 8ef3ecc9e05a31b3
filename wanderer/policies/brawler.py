"""A bot with no aim and no memory that still does things: it picks up, fights and offers."""

from wanderer.policies.random import NOTHING, Habit, RandomPolicy
from wanderer.policies.view import DungeonPolicy

UNLOCKING = 0.3  # the share of commands that try a lock, where there is one


def _at_peace(bot: DungeonPolicy) -> bool:
    return not bot.mine("fighting")


def _spare_weapons(bot: DungeonPolicy) -> list[str]:
    return [weapon for weapon in bot.carried("weapon") if weapon not in bot.mine("wielding")]


class Brawler(RandomPolicy):
    habits = (
        Habit(10, "go", lambda bot: bot.exits() if _at_peace(bot) else ()),
        Habit(20, "get", lambda bot: bot.around("weapon", "treasure", "key")),
        Habit(0.7, "drop", lambda bot: bot.mine("carrying")),
        Habit(2, "equip", _spare_weapons),
        Habit(20, "attack", lambda bot: bot.around("monster") if _at_peace(bot) else ()),
        Habit(0.1, "flee", lambda bot: () if _at_peace(bot) else NOTHING),
        Habit(30, "offer", lambda bot: bot.carried("treasure") if bot.open["accepts"] else ()),
        Habit(0.5, "rest", lambda bot: () if bot.mine("health") == ["healthy"] else NOTHING),
        Habit(0.2, "look", lambda _: NOTHING),
    )

    def act(self) -> str:
        # Not a habit, whose weight would change the draws in worlds that have no locks.
        locked = [way for way in self.open["locked"] if way in self.open["exit"]]
        if locked and self.random.random() < UNLOCKING:
            return f"unlock {self.random.choice(locked)[0]}"
        return super().act()
