"""What each choice of `objectives` minimises."""

# Positions in a rule set's measures: its training loss as a fraction, its rules, its conditions.
OBJECTIVES = {"rules": (0, 1), "conditions": (0, 2), "both": (0, 1, 2), "weighted": (0, 1, 2)}
# "weighted" is one objective: 100 x the loss in percent + rules + conditions.
SUM_WEIGHTS = (10_000, 1, 1)
