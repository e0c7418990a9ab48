"""Plots of models and rankings. Each draws on `ax`, or on a new figure, and returns the axes."""

from fuzzy_gbml.plots.charts import plot_convergence, plot_front, plot_ranks
from fuzzy_gbml.plots.effects import plot_effect
from fuzzy_gbml.plots.rules import plot_rules, plot_terms

__all__ = [
    "plot_convergence",
    "plot_effect",
    "plot_front",
    "plot_ranks",
    "plot_rules",
    "plot_terms",
]
