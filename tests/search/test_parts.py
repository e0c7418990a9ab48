"""Our parts under pymoo's algorithms, and other parts under ours."""

import copy
import pickle

import numpy as np
import pytest
from conftest import load
from engine import individual
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.callback import Callback
from pymoo.core.mutation import Mutation
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding
from pymoo.optimize import minimize
from pymoo.util.ref_dirs import get_reference_directions

from fuzzy_gbml import ControlledElitism, FuzzyGBMLClassifier, RuleBase
from fuzzy_gbml.search import (
    HybridGBML,
    MichiganStep,
    PittsburghCrossover,
    RuleMutation,
    RuleSetProblem,
    RulesFromRows,
    SingleWinner,
    SummedVotes,
)

X, y = load("iris")
DIRECTIONS = get_reference_directions("das-dennis", 2, n_partitions=19)
SCORERS = pytest.mark.parametrize("scorer", [SingleWinner(), SummedVotes()], ids=["one", "sum"])
METHODS = pytest.mark.parametrize("method", ["original", "refined"])


def ours():
    return {
        "sampling": RulesFromRows(),
        "crossover": PittsburghCrossover(),
        "mutation": RuleMutation(),
        "repair": MichiganStep(),
    }


ALGORITHMS = {
    "hybrid": lambda: HybridGBML(20),
    "nsga2": lambda: NSGA2(20, **ours(), eliminate_duplicates=False),
    "nsga2 without copies": lambda: NSGA2(20, **ours()),
    "nsga3": lambda: NSGA3(DIRECTIONS, **ours(), eliminate_duplicates=False),
    "moead": lambda: MOEAD(DIRECTIONS, n_neighbors=5, **ours()),
    "sms_emoa": lambda: SMSEMOA(20, **ours(), eliminate_duplicates=False),
    "spea2": lambda: SPEA2(20, **ours(), eliminate_duplicates=False),
}


def fitted(method="original", **settings):
    budget = {"generations": 8, "population_size": 20, "random_state": 0}
    budget = {name: value for name, value in (budget | settings).items() if value is not None}
    return FuzzyGBMLClassifier(method, **budget).fit(X, y)


def texts(front):
    return [*map(str, front)]


@SCORERS
@pytest.mark.parametrize("name", ALGORITHMS)
def test_each_algorithm_finds_a_front_that_is_what_it_says(name, scorer):
    problem = RuleSetProblem(X, y, ["error", "rules"], scorer=scorer)
    result, again = (minimize(problem, ALGORITHMS[name](), ("n_gen", 12), seed=1) for _ in "12")
    assert np.array_equal(result.X, again.X)
    assert result.F[:, 0].min() < 0.08
    exact = isinstance(scorer, SingleWinner)  # a refit from other weights may end a hair away
    assert problem.evaluate(result.X) == pytest.approx(result.F, abs=0 if exact else 0.015)
    for x, (error, n_rules) in zip(result.X, result.F, strict=True):
        rules = problem.rule_base(x)
        assert rules.n_rules == n_rules
        assert rules.error(X, y) == pytest.approx(error, abs=1e-9 if exact else 0.015)


@pytest.mark.parametrize("name", ["hybrid", "nsga2", "sms_emoa"])
def test_ask_and_tell(name):
    problem = RuleSetProblem(X, y)
    algorithm = ALGORITHMS[name]().setup(problem, termination=("n_gen", 15), seed=0)
    while algorithm.has_next():
        children = algorithm.ask()
        algorithm.evaluator.eval(problem, children)
        algorithm.tell(children)
    result = algorithm.result()
    assert result.F[:, 0].min() < 0.08
    assert np.array_equal(problem.evaluate(result.X), result.F)


@pytest.mark.parametrize("survival", [None, ControlledElitism()])
def test_minimize_equals_the_classifier(survival):
    problem = RuleSetProblem(X, y)
    result = minimize(problem, HybridGBML(20, survival=survival), ("n_gen", 9), seed=0)
    model = fitted("proposal1" if survival else "original")
    assert np.array_equal(result.pop.get("X"), model.population_)
    assert texts(problem.front(result.pop.get("X"))) == texts(model.front_)


def test_a_logged_individual_still_decodes_much_later(monkeypatch):
    monkeypatch.setattr("fuzzy_gbml.search.scoring._REMEMBERED_RULES", 0)
    problem, log = RuleSetProblem(X, y), []
    options = {"callback": lambda algorithm: log.append(algorithm.opt[0]), "seed": 0}
    minimize(problem, HybridGBML(20), ("n_gen", 200), **options)
    other = pickle.loads(pickle.dumps(problem))
    for each in log[::40]:
        assert np.array_equal(other.evaluate(each.X), each.F)
        rules = RuleBase.from_antecedents(each.X, X, y)
        assert (rules.error(X, y), rules.n_rules) == pytest.approx(each.F)


@SCORERS
def test_a_copy_in_the_middle_of_a_run_goes_on_alike(scorer):
    problem = RuleSetProblem(X, y, scorer=scorer)
    algorithm = HybridGBML(20).setup(problem, termination=("n_gen", 10), seed=0)
    for _ in range(4):
        algorithm.next()
    twin = copy.deepcopy(algorithm)
    assert np.array_equal(algorithm.run().X, twin.run().X)


@pytest.mark.parametrize("number", [15, -2, 2.5, np.nan])
def test_a_number_that_is_no_term_is_refused(number):
    problem = RuleSetProblem(X, y)
    with pytest.raises(ValueError, match=r"term|whole"):
        problem.evaluate(np.where(individual(problem, [[1, 2, 0, 0]]) == 2, number, 0))


def counting(kind, *arguments):
    class Counting(kind):
        calls = 0

        def _do(self, *args, **options):
            Counting.calls += 1
            return super()._do(*args, **options)

    return Counting(*arguments)


class NoFirstColumn(Mutation):
    def _do(self, problem, X, **_):
        first = problem.antecedents(X)[..., 0]
        first[first > 0] = 0
        return X


@METHODS
@pytest.mark.parametrize(
    ("name", "kind", "arguments"),
    [
        ("sampling", RulesFromRows, [[0, 0, 0, 1]]),
        ("crossover", TwoPointCrossover, []),
        ("mutation", NoFirstColumn, []),
        ("survival", RankAndCrowding, []),
        ("survival", ControlledElitism, [0.9]),
    ],
)
def test_an_own_part_is_called_and_changes_the_result(method, name, kind, arguments):
    part = counting(kind, *arguments)
    model = fitted(method, **{name: part})
    assert part.calls >= (1 if name == "sampling" else 8)
    assert not np.array_equal(model.population_, fitted(method).population_)
    assert model.score(X, y) > 0.9


@METHODS
@pytest.mark.parametrize("algorithm", ["moead", "nsga3", "sms_emoa", NSGA2(20), SPEA2(20)])
def test_the_classifier_takes_other_algorithms(method, algorithm):
    size = 20 if isinstance(algorithm, str) else None
    model, again = (fitted(method, algorithm=algorithm, population_size=size) for _ in "12")
    assert model.score(X, y) > 0.9 and len(model.history_) == 9
    assert texts(model.front_) == texts(again.front_)
    assert not np.array_equal(model.population_, fitted(method).population_)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "moead", "survival": RankAndCrowding()}, "would ignore survival"),
        ({"algorithm": NSGA2(mutation=NoFirstColumn()), "mutation": NoFirstColumn()}, "Both"),
        ({"algorithm": PSO()}, "with crossover and mutation"),
        ({"mutation": TwoPointCrossover()}, "instance of pymoo's Mutation"),
        ({"mutation": NoFirstColumn}, "instance of pymoo's Mutation"),
        ({"algorithm": "nsga4"}, "Choose from: nsga2, moead"),
        ({"termination": 5}, "termination must be"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*has no effect")
def test_a_part_that_would_be_ignored_is_an_error(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fitted(**settings)


def test_a_misspelt_keyword_is_an_error():
    with pytest.raises(TypeError, match="no parameter 'mutaton'"):
        HybridGBML(mutaton=RuleMutation())


@METHODS
def test_termination_and_callback(method):
    class Log(Callback):
        def notify(self, algorithm):
            self.data.setdefault("least", []).append(algorithm.opt.get("F")[:, 0].min())

    model = fitted(method, generations=None, termination=("n_gen", 6), callback=(log := Log()))
    assert len(model.history_) == len(log.data["least"]) == 6
    assert (np.diff(log.data["least"]) <= 0).all()


@METHODS
def test_a_run_can_start_from_rule_bases_or_from_a_population(method):
    first = fitted(method, generations=40)
    for start in first.front_, first.population_:
        second = fitted(method, generations=0, sampling=start, random_state=1)
        assert second.rule_base_.training_loss <= first.rule_base_.training_loss + 0.01
