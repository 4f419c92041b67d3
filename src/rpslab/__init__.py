"""Reproducible analysis and simulation of Rock-Paper-Scissors experiments.

The names here are imported on first use, which keeps the command quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rpslab.analysis.fitting.behaviour import behaviour
    from rpslab.analysis.fitting.comparison import fit
    from rpslab.analysis.fitting.likelihood import Likelihood, lagged, score
    from rpslab.analysis.fitting.recovery import recover
    from rpslab.analysis.individuals.tidy import move_rows, turn_rows
    from rpslab.analysis.moments.comparison import fit_moments
    from rpslab.analysis.nash import mean_l1_law, nash_interval
    from rpslab.analysis.planning.plan import Plan
    from rpslab.analysis.planning.power import power_curve, sessions_needed
    from rpslab.analysis.population.tidy import count_rows, option_rows, period_rows, player_rows
    from rpslab.atlas.spatial import mobile_cycle
    from rpslab.engines.flows import Flow, Map
    from rpslab.engines.game_dynamics import logit_flow, replicator_flow
    from rpslab.engines.games import (
        cycle_payoffs,
        equilibrium_ranges,
        expected_payoffs,
        game_value,
        level_set_dimension,
        payoff_singular_values,
        regrets,
    )
    from rpslab.engines.graphs import graph_from_links, graph_from_table, lattice, rewired, ring
    from rpslab.engines.logit_equilibrium import logit_equilibrium
    from rpslab.engines.mean_field import linear_noise, mean_field, noise_spectrum
    from rpslab.engines.reaction_runs import simulate_reactions
    from rpslab.engines.reactions import Levy, Reaction, ReactionModel, exchanges
    from rpslab.engines.rest_points import rest_points
    from rpslab.errors import InputError, Unsupported
    from rpslab.exhibits.lookup import figure, figure_names, table, table_names
    from rpslab.explorer.widget import Explorer
    from rpslab.game import Game
    from rpslab.models.catalogue import find_model, model_names
    from rpslab.models.conditional_response import response_long_run, search_rules
    from rpslab.models.logit_chain import calibrate_logit, logit_long_run
    from rpslab.models.mixture import mixture
    from rpslab.models.model import Model, softmax
    from rpslab.models.parameters import Parameter, Shares
    from rpslab.models.processes import fixation_probability, stationary_law
    from rpslab.models.seen import Seen
    from rpslab.models.setting import Setting
    from rpslab.models.simulate import (
        mean_distance,
        run_distances,
        simulate,
        simulate_choices,
        simulate_study,
    )
    from rpslab.models.sweep import grid, sweep
    from rpslab.papers.hoffman2015.moments import printed_coefficients, printed_samples
    from rpslab.plots.animation import animate
    from rpslab.plots.phase_portrait import phase_portrait
    from rpslab.sessions.game_file import read_game
    from rpslab.sessions.load import load_study
    from rpslab.study import Study

#: Every public name, and the module that defines it.
_HOMES = {
    "Model": "rpslab.models.model",
    "softmax": "rpslab.models.model",
    "Parameter": "rpslab.models.parameters",
    "Shares": "rpslab.models.parameters",
    "Seen": "rpslab.models.seen",
    "mixture": "rpslab.models.mixture",
    "find_model": "rpslab.models.catalogue",
    "model_names": "rpslab.models.catalogue",
    "Setting": "rpslab.models.setting",
    "simulate": "rpslab.models.simulate",
    "simulate_choices": "rpslab.models.simulate",
    "simulate_study": "rpslab.models.simulate",
    "run_distances": "rpslab.models.simulate",
    "mean_distance": "rpslab.models.simulate",
    "grid": "rpslab.models.sweep",
    "sweep": "rpslab.models.sweep",
    "behaviour": "rpslab.analysis.fitting.behaviour",
    "fit": "rpslab.analysis.fitting.comparison",
    "recover": "rpslab.analysis.fitting.recovery",
    "Likelihood": "rpslab.analysis.fitting.likelihood",
    "score": "rpslab.analysis.fitting.likelihood",
    "lagged": "rpslab.analysis.fitting.likelihood",
    "mean_l1_law": "rpslab.analysis.nash",
    "nash_interval": "rpslab.analysis.nash",
    "Plan": "rpslab.analysis.planning.plan",
    "power_curve": "rpslab.analysis.planning.power",
    "sessions_needed": "rpslab.analysis.planning.power",
    "fit_moments": "rpslab.analysis.moments.comparison",
    "printed_samples": "rpslab.papers.hoffman2015.moments",
    "printed_coefficients": "rpslab.papers.hoffman2015.moments",
    "Explorer": "rpslab.explorer.widget",
    "period_rows": "rpslab.analysis.population.tidy",
    "player_rows": "rpslab.analysis.population.tidy",
    "count_rows": "rpslab.analysis.population.tidy",
    "option_rows": "rpslab.analysis.population.tidy",
    "move_rows": "rpslab.analysis.individuals.tidy",
    "turn_rows": "rpslab.analysis.individuals.tidy",
    "mobile_cycle": "rpslab.atlas.spatial",
    "figure": "rpslab.exhibits.lookup",
    "figure_names": "rpslab.exhibits.lookup",
    "table": "rpslab.exhibits.lookup",
    "table_names": "rpslab.exhibits.lookup",
    "Flow": "rpslab.engines.flows",
    "Map": "rpslab.engines.flows",
    "logit_flow": "rpslab.engines.game_dynamics",
    "replicator_flow": "rpslab.engines.game_dynamics",
    "cycle_payoffs": "rpslab.engines.games",
    "equilibrium_ranges": "rpslab.engines.games",
    "expected_payoffs": "rpslab.engines.games",
    "game_value": "rpslab.engines.games",
    "level_set_dimension": "rpslab.engines.games",
    "payoff_singular_values": "rpslab.engines.games",
    "regrets": "rpslab.engines.games",
    "graph_from_links": "rpslab.engines.graphs",
    "graph_from_table": "rpslab.engines.graphs",
    "lattice": "rpslab.engines.graphs",
    "rewired": "rpslab.engines.graphs",
    "ring": "rpslab.engines.graphs",
    "logit_equilibrium": "rpslab.engines.logit_equilibrium",
    "linear_noise": "rpslab.engines.mean_field",
    "mean_field": "rpslab.engines.mean_field",
    "noise_spectrum": "rpslab.engines.mean_field",
    "simulate_reactions": "rpslab.engines.reaction_runs",
    "Levy": "rpslab.engines.reactions",
    "Reaction": "rpslab.engines.reactions",
    "ReactionModel": "rpslab.engines.reactions",
    "exchanges": "rpslab.engines.reactions",
    "rest_points": "rpslab.engines.rest_points",
    "InputError": "rpslab.errors",
    "Unsupported": "rpslab.errors",
    "Game": "rpslab.game",
    "fixation_probability": "rpslab.models.processes",
    "stationary_law": "rpslab.models.processes",
    "animate": "rpslab.plots.animation",
    "response_long_run": "rpslab.models.conditional_response",
    "search_rules": "rpslab.models.conditional_response",
    "logit_long_run": "rpslab.models.logit_chain",
    "calibrate_logit": "rpslab.models.logit_chain",
    "phase_portrait": "rpslab.plots.phase_portrait",
    "read_game": "rpslab.sessions.game_file",
    "load_study": "rpslab.sessions.load",
    "Study": "rpslab.study",
}
# Written out, because type checkers and editors read it without running anything.
__all__ = [
    "Explorer",
    "Flow",
    "Game",
    "InputError",
    "Levy",
    "Likelihood",
    "Map",
    "Model",
    "Parameter",
    "Plan",
    "Reaction",
    "ReactionModel",
    "Seen",
    "Setting",
    "Shares",
    "Study",
    "Unsupported",
    "animate",
    "behaviour",
    "calibrate_logit",
    "count_rows",
    "cycle_payoffs",
    "equilibrium_ranges",
    "exchanges",
    "expected_payoffs",
    "figure",
    "figure_names",
    "find_model",
    "fit",
    "fit_moments",
    "fixation_probability",
    "game_value",
    "graph_from_links",
    "graph_from_table",
    "grid",
    "lagged",
    "lattice",
    "level_set_dimension",
    "linear_noise",
    "load_study",
    "logit_equilibrium",
    "logit_flow",
    "logit_long_run",
    "mean_distance",
    "mean_field",
    "mean_l1_law",
    "mixture",
    "mobile_cycle",
    "model_names",
    "move_rows",
    "nash_interval",
    "noise_spectrum",
    "option_rows",
    "payoff_singular_values",
    "period_rows",
    "phase_portrait",
    "player_rows",
    "power_curve",
    "printed_coefficients",
    "printed_samples",
    "read_game",
    "recover",
    "regrets",
    "replicator_flow",
    "response_long_run",
    "rest_points",
    "rewired",
    "ring",
    "run_distances",
    "score",
    "search_rules",
    "sessions_needed",
    "simulate",
    "simulate_choices",
    "simulate_reactions",
    "simulate_study",
    "softmax",
    "stationary_law",
    "sweep",
    "table",
    "table_names",
    "turn_rows",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rpslab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
