"""Feature selection by a genetic algorithm on boolean masks."""

from __future__ import annotations  # or `inspect.signature` fails on names for mypy only

from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression
from sklearn.utils import Tags, assert_all_finite, check_consistent_length, check_scalar, get_tags
from sklearn.utils.parallel import Parallel
from sklearn.utils.validation import check_is_fitted

from fuzzy_gbml.data.columns import TableLike
from fuzzy_gbml.selectors.base import ColumnSelector
from fuzzy_gbml.selectors.mask_fitness import MaskFitness
from fuzzy_gbml.utils.limits import check_memory
from fuzzy_gbml.utils.seeds import seed_of, seeded_copy

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class EvolutionaryFeatureSelection(ColumnSelector):
    """Select the features on which a predictor scores best, by evolving masks.

    A child is the union of two breeders, cut at random to `n_features` and perhaps mutated.
    The fittest of parents and children survive.

    Parameters
    ----------
    predictor : estimator, default=None
        Any classifier or regressor; None is ``LinearRegression()``. It gets the selected columns
        as they are, so categories and gaps work if it takes them.
    scoring : str or scorer, default=None
        Higher is fitter. None is the predictor's `score`. Wrap a metric in `make_scorer`.
    cv : int, splitter or iterable of splits, default=None
        None scores on the training rows, which cannot tell masks apart if the predictor fits any
        of them perfectly.
    n_features : int, default=None
        The most features in a child. None is half of the columns.
    population_size : int, default=40
    n_breeders : int, default=12
        How many of the fittest are parents. A generation has `population_size - n_breeders`
        children.
    mutation_rate : float, default=0.5
        The probability that a child mutates.
    n_mutation_features : int, default=1
        How many selected features a mutation swaps for unselected ones.
    generations : int, default=50
    initial_population : array-like of shape (n_masks, n_features_in_), default=None
        Masks to start from, of any size. Random ones fill up the population.
    n_jobs : int, default=None
        Masks scored at once. The result does not depend on it.
    random_state : int, Generator or RandomState, default=None
        Also seeds a predictor whose own `random_state` is None.

    Attributes
    ----------
    population_ : ndarray of shape (population_size, n_features_in_)
        The last masks, fittest first.
    fitness_values_ : ndarray of shape (population_size,)
    fitness_history_ : ndarray of shape (generations + 1, population_size)
        Each generation's fitness values. Row 0 is the initial population.
    support_ : ndarray of shape (n_features_in_,)
        The fittest mask.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 8))
    >>> selector = EvolutionaryFeatureSelection(n_features=2, random_state=0)
    >>> selector.fit(X, X[:, 2] - X[:, 5]).get_support(indices=True).tolist()
    [2, 5]
    """

    def __init__(
        self,
        predictor: BaseEstimator | None = None,
        *,
        scoring: Any = None,
        cv: Any = None,
        n_features: int | None = None,
        population_size: int = 40,
        n_breeders: int = 12,
        mutation_rate: float = 0.5,
        n_mutation_features: int = 1,
        generations: int = 50,
        initial_population: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.predictor = predictor
        self.scoring = scoring
        self.cv = cv
        self.n_features = n_features
        self.population_size = population_size
        self.n_breeders = n_breeders
        self.mutation_rate = mutation_rate
        self.n_mutation_features = n_mutation_features
        self.generations = generations
        self.initial_population = initial_population
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Evolve masks over the columns of X. `groups` goes to the splitter `cv`."""
        self._check_settings()
        table = self._checked(X, reset=True)
        y = self._checked_target(table, y)
        rng = np.random.default_rng(seed_of(self.random_state))
        # Seeded, a mask's fitness depends on the mask alone.
        predictor = seeded_copy(self._predictor(), int(rng.integers(2**31)))
        fitness_of = MaskFitness(predictor, self.scoring, self.cv, table, y, groups)
        size, history = self._n_to_select(), []
        masks = self._initial_masks(size, rng)
        with Parallel(self.n_jobs) as parallel:
            for generation in range(self.generations + 1):
                if generation:
                    masks = np.vstack([masks, self._children(masks, size, rng)])
                fitness = fitness_of(masks, parallel)
                survivors = np.argsort(-fitness, stable=True)[: self.population_size]  # NaN last
                masks = masks[survivors]
                history.append(fitness[survivors])
        if np.isnan(history[-1][0]):
            raise ValueError(f"Every mask scored NaN on {len(y)} sample(s). Check scoring and cv.")
        self.population_, self.support_ = masks, masks[0].copy()
        self.fitness_values_, self.fitness_history_ = history[-1], np.array(history)
        return self

    def plot_history(self, ax: Axes | None = None) -> Axes:
        """Plot the best, median and worst fitness of each generation, and return the axes."""
        from fuzzy_gbml.plots.charts import plot_fitness  # matplotlib is slow to import

        check_is_fitted(self)
        return plot_fitness(self.fitness_history_, ax=ax)

    def _initial_masks(self, size: int, rng: np.random.Generator) -> np.ndarray:
        n_columns = self.n_features_in_
        check_memory(4 * self.population_size * n_columns, "The population of masks")
        given = np.empty((0, n_columns), bool)
        if self.initial_population is not None:
            given = _checked_masks(self.initial_population, n_columns)
        n_random = max(0, self.population_size - len(given))
        random = rng.permuted(np.tile(np.arange(n_columns) < size, (n_random, 1)), axis=1)
        return np.vstack([given, random])

    def _children(self, masks: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
        children = np.empty_like(masks[self.n_breeders :])
        for child in children:
            child[:] = masks[rng.choice(self.n_breeders, 2, replace=False)].any(axis=0)
            child[rng.permutation(np.flatnonzero(child))[size:]] = False
            if rng.random() < self.mutation_rate:
                _swap_features(child, self.n_mutation_features, rng)
        return children

    def _predictor(self) -> BaseEstimator:
        return LinearRegression() if self.predictor is None else self.predictor

    def _check_settings(self) -> None:
        check_scalar(self.population_size, "population_size", Integral, min_val=3)
        check_scalar(self.n_breeders, "n_breeders", Integral, min_val=2)
        check_scalar(self.n_mutation_features, "n_mutation_features", Integral, min_val=0)
        check_scalar(self.generations, "generations", Integral, min_val=0)
        if not (isinstance(self.mutation_rate, Real) and 0 <= self.mutation_rate <= 1):
            raise ValueError(f"mutation_rate must be from 0 to 1, not {self.mutation_rate!r}.")
        if self.n_breeders >= self.population_size:
            raise ValueError(
                f"n_breeders ({self.n_breeders}) must be less than population_size "
                f"({self.population_size}), or there is no room for children."
            )

    def _checked(self, X: Any, *, reset: bool) -> TableLike:
        table = super()._checked(X, reset=reset)
        # A pipeline's tags do not tell whether one of its steps fills the gaps.
        is_composite = any("__" in name for name in self._predictor().get_params())
        if not (is_composite or get_tags(self).input_tags.allow_nan):
            numbers = table
            if isinstance(table, pd.DataFrame):
                numbers = table.select_dtypes("number").to_numpy(float, na_value=np.nan)
            name = type(self._predictor()).__name__
            assert_all_finite(numbers, estimator_name=name, input_name="X")
        return table

    def _checked_target(self, table: TableLike, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError("Fitting requires y to be passed, but the target y is None.")
        y = np.asarray(y)
        check_consistent_length(table, y)
        if self.predictor is None and isinstance(y.flat[0], str):
            raise ValueError("y is text, but the default predictor regresses. Pass a classifier.")
        return y

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self._predictor()).input_tags.allow_nan
        return tags


def _swap_features(mask: np.ndarray, n_swaps: int, rng: np.random.Generator) -> None:
    selected, unselected = np.flatnonzero(mask), np.flatnonzero(~mask)
    n_swaps = min(n_swaps, len(selected), len(unselected))
    mask[rng.choice(selected, n_swaps, replace=False)] = False
    mask[rng.choice(unselected, n_swaps, replace=False)] = True


def _checked_masks(population: Any, n_columns: int) -> np.ndarray:
    masks = np.asarray(population)
    if masks.ndim != 2 or masks.shape[1] != n_columns or not np.isin(masks, (0, 1)).all():
        raise ValueError(
            f"initial_population must be rows of {n_columns} booleans, one per column."
        )
    if not masks.any(axis=1).all():
        raise ValueError("initial_population has a mask that selects no feature.")
    return masks.astype(bool)
