"""Games other than the usual one, with known equilibria."""

import numpy as np

from rpslab.game import Game

LOPSIDED = Game([[60, 0, 66], [72, 60, 30], [0, 72, 60]], name="lopsided")
SAFE = Game(
    [[90, 0, 120, 20], [120, 90, 0, 20], [0, 120, 90, 20], [90, 90, 90, 0]],
    ["rock", "paper", "scissors", "safe"],
    name="safe",
)
FIVE = Game([np.roll([0, -1, 1, -1, 1], k) for k in range(5)], name="five")
DILEMMA = Game([[3, 0], [5, 1]], ["cooperate", "defect"], name="dilemma")


def section(game, heading="game"):
    """The game as a study file gives it."""
    return f"[{heading}]\nactions = {list(game.actions)}\npayoffs = {game.payoffs.tolist()}\n"
