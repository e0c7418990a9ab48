"""The method in plain numpy and float64, as the oracle for the kernels."""

import numpy as np

TRIANGLES = [(n_terms, k) for n_terms in (2, 3, 4, 5) for k in range(n_terms)]


def memberships(X, training=None):
    """Return (rows, features, 15): don't care, then the 14 triangles."""
    training = X if training is None else training
    low, high = np.nanmin(training, axis=0), np.nanmax(training, axis=0)

    def triangles(values):
        scaled = ((values - low) / (high - low)).clip(0, 1)
        terms = [np.maximum(0, 1 - abs(scaled * (n - 1) - k)) for n, k in TRIANGLES]
        table = np.stack([np.ones_like(scaled), *terms], axis=-1)
        return np.where(table < 1e-6, 0, table)

    table = triangles(X)
    return np.where(np.isnan(table), np.nanmean(triangles(training), axis=0), table)


def compatibility(table, antecedent):
    return table[:, np.arange(len(antecedent)), antecedent].prod(axis=1)


def learn(table, antecedent, y, class_weights):
    """Return the rule's class and weight, or None if it is invalid."""
    sums = np.bincount(y, compatibility(table, antecedent)) * class_weights
    if sums.sum() == 0 or (weight := 2 * sums.max() / sums.sum() - 1) < 1e-6:
        return None
    return sums.argmax(), weight


def winners(table, antecedents, classes, weights):
    """Return each row's winning rule, or -1 if it is rejected."""
    scores = np.array([compatibility(table, a) for a in antecedents]).T * weights
    result = []
    for row in scores:
        best = np.flatnonzero(row == row.max())
        result.append(best[0] if row.max() > 0 and len(set(classes[best])) == 1 else -1)
    return np.array(result)


def ranks(points):
    """Return each point's front, by peeling them off one at a time."""
    at_most, below = points[:, None] <= points[None], points[:, None] < points[None]
    beats = at_most.all(axis=2) & below.any(axis=2)
    result = np.full(len(points), -1)
    while (left := result < 0).any():
        result[left & ~beats[left].any(axis=0)] = result.max() + 1
    return result


def crowding(front):
    """Return the crowding distances of distinct points in sorted order."""
    distances, order = np.zeros(len(front)), np.arange(len(front))
    distances[0] = np.inf
    for values in front.T:
        order = order[np.argsort(values[order], kind="stable")]
        if (span := np.ptp(values)) > 0:
            distances[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / span
            distances[order[[0, -1]]] = np.inf
    return distances
