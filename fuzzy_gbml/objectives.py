"""What each choice of `objectives` minimises."""

# Each objective is a weighted sum of (training loss as a fraction, rules, conditions).
OBJECTIVES: dict[str, tuple[tuple[int, int, int], ...]] = {
    "rules": ((1, 0, 0), (0, 1, 0)),
    "conditions": ((1, 0, 0), (0, 0, 1)),
    "both": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "weighted": ((10_000, 1, 1),),
}
