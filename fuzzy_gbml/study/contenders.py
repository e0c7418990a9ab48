"""The methods of a study, as estimators that are ready to be seeded and fitted."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from fuzzy_gbml.choices import METHODS, choices_of
from fuzzy_gbml.classifier import FuzzyGBMLClassifier
from fuzzy_gbml.study.baselines import BASELINES
from fuzzy_gbml.study.fingerprints import describe
from fuzzy_gbml.study.objectives import OWN, name_of
from fuzzy_gbml.utils.seeds import seeded_copy


@dataclass(frozen=True)
class Sized:
    """An estimator for a study, with a way to count its rules and conditions.

    Attributes
    ----------
    estimator : classifier
    size : callable
        Takes the fitted estimator, and returns (number of rules, number of conditions).
    """

    estimator: Any
    size: Callable[[Any], tuple[float, float]]


@dataclass(frozen=True)
class Contender:
    """One method of a study, and what the folder records of it."""

    estimator: Any
    size: Callable[[Any], tuple[float, float]] | None
    description: Any

    def unfitted(self, objectives: Any, seed: int) -> Any:
        """Return a copy of the estimator for one run."""
        estimator = seeded_copy(self.estimator, seed)
        for classifier in _fuzzy_parts(estimator) * (objectives != OWN):
            classifier.set_params(objectives=objectives)
        return estimator

    def own_objectives(self) -> list[Any]:
        """Return the objectives that each of its fuzzy classifiers would have by itself."""
        parts = _fuzzy_parts(self.estimator)
        return [choices_of(part.get_params(deep=False)).objectives for part in parts]

    def check(self, name: str, objectives: Collection[str]) -> None:
        """Refuse objectives that would replace ones that the user set."""
        for own in (part.objectives for part in _fuzzy_parts(self.estimator)):
            if own is not None and {*objectives} - {name_of(own), OWN}:
                raise ValueError(
                    f"Method {name!r} sets objectives={name_of(own)!r}, but the study's are "
                    f"{', '.join(objectives)}. Set them in one place, or give the study {OWN!r}."
                )


def contenders_of(methods: Any, budget: dict[str, Any]) -> dict[str, Contender]:
    """Check a study's methods. `budget` holds settings for the classifiers that leave them open."""
    methods = [methods] if isinstance(methods, str) else methods
    if not isinstance(methods, Mapping):
        methods = list(methods)
        if not all(isinstance(method, str) for method in methods):
            raise ValueError("Settings and estimators need names: pass methods={'name': ...}.")
        methods = {method: method for method in methods}
    if not methods:
        raise ValueError("A study needs at least one method.")
    return {str(name): _contender(name, each, budget) for name, each in methods.items()}


def _contender(name: str, method: Any, budget: dict[str, Any]) -> Contender:
    method, size = (method.estimator, method.size) if isinstance(method, Sized) else (method, None)
    estimator = _estimator(name, method)
    description = method if isinstance(method, str) else describe(estimator)
    if size:
        description = {"method": description, "size": describe(size)}
    for classifier in _fuzzy_parts(estimator):
        own = classifier.get_params(deep=False)
        classifier.set_params(**{key: value for key, value in budget.items() if own[key] is None})
        choices_of(classifier.get_params(deep=False))
    return Contender(estimator, size, description)


def _estimator(name: str, method: Any) -> Any:
    if isinstance(method, str):
        if method not in (valid := [*METHODS, *BASELINES]):
            raise ValueError(f"Unknown method {method!r}. Choose from: {', '.join(valid)}.")
        return BASELINES[method]() if method in BASELINES else FuzzyGBMLClassifier(method)
    if isinstance(method, Mapping):
        return FuzzyGBMLClassifier().set_params(**method)
    if inspect.isclass(method) or not (hasattr(method, "fit") and hasattr(method, "get_params")):
        raise ValueError(
            f"Method {name!r} must be a name, a dict of settings or an estimator; got {method!r}."
        )
    return clone(method)


def _fuzzy_parts(estimator: Any) -> list[FuzzyGBMLClassifier]:
    parts = [estimator, *estimator.get_params().values()]
    return [part for part in parts if isinstance(part, FuzzyGBMLClassifier)]
