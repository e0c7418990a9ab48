"""A fitted list of fuzzy IF-THEN rules."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.data.validation import TrainingData, check_lengths, training_data
from fuzzy_gbml.rules import explaining, printing
from fuzzy_gbml.rules.arrays import ELSE, Decisions, Inference, conditions_of
from fuzzy_gbml.rules.costs import checked_costs
from fuzzy_gbml.rules.export import python, sql, tables
from fuzzy_gbml.rules.inference import decide, softmax
from fuzzy_gbml.rules.listing import Condition, Listing, Rule, condition_of
from fuzzy_gbml.rules.measuring import Tally, figures_of, is_error, label_positions
from fuzzy_gbml.rules.scores import Scores
from fuzzy_gbml.terms.terms import Terms

# Sums of rounded weights often tie, and float32's noise must not decide between them.
_TIE_MARGIN = 1e-5


@dataclass(frozen=True, eq=False, repr=False)
class RuleBase:
    """Rules that predict and print without the search that found them.

    Get one from `FuzzyGBMLClassifier` or `from_antecedents`.

    Attributes
    ----------
    columns : Columns
    classes : ndarray of shape (n_classes,)
    terms : Terms
    antecedents : tuple of tuple of int
        Each rule's positions in `terms`, ascending.
    consequents : ndarray of shape (n_rules,)
        Each rule's position in `classes`.
    weights : float32 ndarray of shape (n_rules,)
    class_shares : ndarray of shape (n_classes,)
        Each class's share of the training rows, with class weights.
    base_votes : ndarray of shape (n_classes,) or None
        None for the single winner. Otherwise each class adds its rules' votes to its base vote,
        the probabilities are the softmax of the sums, and the ELSE's rows can be right.
    table_shares : tuple of float or None
        Each class's share without class weights. This and the next three are None in a model of
        release 0.1.
    coverages, confidences : tuple of float or None
        As in `Rule`, per rule and last for the ELSE.
    mean_compatibilities : tuple of float or None
        Per rule, over the training rows.
    n_decided, n_right : tuple of int
        Training rows per rule, and last for the ELSE.
    training_error : float
        The fraction of training rows that are errors, as `error` counts them.
    weighted_error : float or None
        The same with class weights. None in a model of release 0.1.
    training_loss : float
        What the search minimised; class weights apply. Under the single winner it is the share of
        errors, and under summed votes the log loss per row, with its penalties.
    size_cost : float
        What the model's size is expected to add to that loss on new rows.
    log_loss : float or None
        Under summed votes, the log loss per weighted training row, without penalties.
    objectives : dict
        The value of each of the search's objectives, by name.
    is_reweighted : bool
        Whether class weights tilt the probabilities.
    costs : tuple of float or None
        Of missing each class. They move the predictions, and none of the figures above.
    held_out : Scores or None
        From `fit_and_estimate`.
    """

    columns: Columns
    classes: np.ndarray
    terms: Terms
    antecedents: tuple[tuple[int, ...], ...]
    consequents: np.ndarray
    weights: np.ndarray
    class_shares: np.ndarray
    base_votes: np.ndarray | None = None
    table_shares: tuple[float, ...] | None = None
    coverages: tuple[float, ...] | None = None
    confidences: tuple[float, ...] | None = None
    mean_compatibilities: tuple[float, ...] | None = None
    n_decided: tuple[int, ...] = ()
    n_right: tuple[int, ...] = ()
    training_error: float = np.nan
    weighted_error: float | None = None
    training_loss: float = np.nan
    size_cost: float = 0.0
    log_loss: float | None = None
    objectives: Mapping[str, float] = field(default_factory=dict)
    is_reweighted: bool = False
    costs: tuple[float, ...] | None = None
    held_out: Scores | None = None

    @classmethod
    def from_antecedents(
        cls,
        antecedents: Any,
        X: Any,
        y: Any,
        *,
        sample_weight: Any = None,
        class_weight: Any = None,
        categorical_features: Any = None,
        terms: Mapping[Any, Mapping[str, Sequence[float]]] | None = None,
    ) -> RuleBase:
        """Learn the classes and weights of given rules, and drop the invalid ones.

        Parameters
        ----------
        antecedents : array-like of shape (n_rules, n_features), or an individual's flat X
            A term number per column: 0 for don't care, 1 to 14 for the triangles, or from 1 for a
            column's sorted categories or own terms. A row of -1 is no rule. A constant column is
            always don't care.
        X : DataFrame or array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        sample_weight, class_weight, categorical_features, terms : default=None
            As for `FuzzyGBMLClassifier`.

        Examples
        --------
        >>> rules = RuleBase.from_antecedents([[3], [5]], [[0.0], [1.0], [4.0]], ["a", "a", "b"])
        >>> rules.predict([[0.5], [3.0]]).tolist()
        ['a', 'b']
        """
        from fuzzy_gbml.rules.consequents import learn_consequents, term_positions
        from fuzzy_gbml.terms.vocabulary import checked_terms, vocabulary

        data = training_data(
            X, y, categorical_features, class_weight=class_weight, sample_weight=sample_weight
        )
        known = vocabulary(data, checked_terms(terms, data.columns))
        given = term_positions(antecedents, known, data.columns)
        unweighted = cls.assemble(data, known, given, [0] * len(given), [1] * len(given))
        valid, consequents, weights = learn_consequents(unweighted.inference, data)
        return cls.assemble(data, known, [given[i] for i in valid], consequents, weights).measured(
            data
        )

    @classmethod
    def assemble(
        cls,
        data: TrainingData,
        terms: Terms,
        antecedents: Iterable[Iterable[int]],
        consequents: Any,
        weights: Any,
        base_votes: np.ndarray | None = None,
    ) -> RuleBase:
        """Return learned rules as a rule base that is not yet `measured`."""
        totals = data.class_totals * data.class_weights
        return cls(
            data.columns,
            data.classes,
            terms,
            tuple(tuple(map(int, antecedent)) for antecedent in antecedents),
            np.array(consequents, np.int32),
            np.array(weights, np.float32),
            totals / totals.sum(),
            base_votes,
            is_reweighted=bool(np.ptp(data.class_weights)),
        )

    def measured(self, data: TrainingData, sums: Tally | None = None) -> RuleBase:
        """Return a copy with its figures on the training data."""
        return replace(self, **figures_of(self.with_costs(None).inference, data, sums))

    def with_costs(self, costs: Any) -> RuleBase:
        """Return a copy that predicts the class with the largest cost x probability.

        Parameters
        ----------
        costs : dict, "balanced" or None
            The cost of missing a row of each class, which is 1 unless it is given. "balanced" is
            in proportion to the classes' rarity.
        """
        checked = checked_costs(costs, self.classes.tolist(), self.class_shares)
        return self if checked == self.costs else replace(self, costs=checked, held_out=None)

    @property
    def n_rules(self) -> int:
        """The number of rules, the ELSE aside."""
        return len(self.antecedents)

    @property
    def n_conditions(self) -> int:
        """The number of conditions in all rules."""
        return sum(map(len, self.antecedents))

    @cached_property
    def used_columns(self) -> list[int]:
        """The positions of the columns that some rule reads, ascending."""
        return sorted({self.terms[t].column for terms in self.antecedents for t in terms})

    @property
    def else_label(self) -> Any:
        """The label of rows that no rule decides."""
        return self.listing.default_label

    @property
    def rules(self) -> list[Rule]:
        """The rules, in the user's names and units."""
        return list(self.listing.rules)

    def condition(self, term: int) -> Condition:
        """Describe the term at this position in `terms`."""
        return condition_of(self.terms[term], self.columns)

    def encode(self, X: Any) -> np.ndarray:
        """Return X as `decide` takes it, with a warning for new categories that the rules meet."""
        return self.columns.encode(X, self.used_columns)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label; the ELSE gives it where no rule decides.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        """
        slices = self.columns.encode_in_slices(X, self.used_columns)
        return self.classes.take(np.concatenate([self.decide(rows).predicted for rows in slices]))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return an array of shape (n_rows, n_classes), whose argmax is what `predict` gives.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        """
        return self.probabilities(self.decide(self.encode(X), scores=True))

    def compatibilities(self, X: Any) -> np.ndarray:
        """Return the product of each rule's memberships, of shape (n_rows, n_rules).

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        """
        return self.decide(self.encode(X), compatibilities=True).compatibilities.T

    def rejected(self, X: Any) -> np.ndarray:
        """Return the mask of the rows that no rule decides.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        """
        return self.decide(self.encode(X)).deciders == ELSE

    def error(self, X: Any, y: Any) -> float:
        """Return the fraction of errors. Under the single winner, a rejected row is one.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        """
        return errors_of([self], X, y)[0]

    def explain(self, X: Any) -> explaining.Explanation:
        """Return, per row, the class, the rules that fired and why, and the best rival class.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        """
        return explaining.Explanation(self, X)

    def decide(self, values: np.ndarray, **wanted: bool) -> Decisions:
        """Classify rows from `encode`. The keywords ask for optional fields of `Decisions`."""
        return decide(self.inference, values, **wanted)

    def probabilities(self, decisions: Decisions) -> np.ndarray:
        """Return the class probabilities of decisions made with ``scores=True``."""
        if self.base_votes is not None:
            return softmax(decisions.scores).T
        scores = np.where(decisions.deciders == ELSE, self.class_shares[:, None], decisions.scores)
        return (scores / scores.sum(axis=0)).T

    def to_frame(self) -> pd.DataFrame:
        """Return a table with a row per rule, and a last one for the ELSE."""
        return printing.rule_frame(self.listing)

    def to_markdown(self) -> str:
        """Return the rules as a Markdown table."""
        return tables.to_markdown(self.listing)

    def to_latex(self) -> str:
        """Return the rules as a LaTeX table that needs no package."""
        return tables.to_latex(self.listing)

    def to_html(self) -> str:
        """Return the rules as an HTML fragment."""
        return tables.to_html(self.listing)

    def to_python(self, name: str = "predict") -> str:
        """Return the source of functions that give one row's label, and its probabilities.

        Parameters
        ----------
        name : str, default="predict"
            The second function has "_proba" after it. They need the standard library alone.
        """
        return python.to_python(self.listing, name)

    def to_sql(self, table: str | Sequence[str] = "data", copy: str | Sequence[str] = ()) -> str:
        """Return one SELECT with `prediction` and a `probability_LABEL` per class.

        Parameters
        ----------
        table : str or list of str, default="data"
            Its name, or the parts of a qualified name.
        copy : str or list of str, default=()
            Its columns to put in front, such as an id.
        """
        return sql.to_sql(self.listing, table, copy)

    _repr_html_ = to_html

    def __str__(self) -> str:
        return printing.rule_text(self.listing)

    def __repr__(self) -> str:
        return (
            f"RuleBase(n_rules={self.n_rules}, n_conditions={self.n_conditions}, "
            f"training_error={self.training_error:.4f})"
        )

    @cached_property
    def listing(self) -> Listing:
        """The rules as plain data, for printers and exporters."""
        labels = [str(c) if isinstance(c, str) else c for c in self.classes.tolist()]
        unknown = [None] * (self.n_rules + 1)
        *rules, otherwise = map(
            Rule,
            [tuple(map(self.condition, antecedent)) for antecedent in (*self.antecedents, ())],
            [labels[i] for i in (*self.consequents, self._else_class(None))],
            [*(float(str(weight)) for weight in self.weights), 0.0],  # 0.44, not 0.43999999761
            self.n_decided or [0] * len(unknown),
            self.n_right or [0] * len(unknown),
            self.coverages or unknown,
            self.confidences or unknown,
            strict=True,
        )

        def by_label(values: Any) -> Any:
            return None if values is None else dict(zip(labels, map(float, values), strict=True))

        shares, table_shares, votes, costs = map(
            by_label, (self.class_shares, self.table_shares, self.base_votes, self.costs)
        )
        default, margin = labels[self.inference.else_class], self.inference.tie_margin
        return Listing(
            self.columns,
            rules,
            otherwise,
            shares,
            table_shares,
            votes,
            costs,
            default,
            margin,
            self.is_reweighted,
        )

    @cached_property
    def inference(self) -> Inference:
        """The rules as the kernel takes them."""
        votes = self.base_votes
        return Inference(
            *conditions_of(self.terms, self.antecedents, self.columns),
            np.array(self.consequents, np.int32),
            np.array(self.weights, np.float32),
            base_votes=np.zeros(len(self.classes)) if votes is None else np.array(votes, float),
            else_class=self._else_class(self.costs),
            is_summed=votes is not None,
            # Models of release 0.1 have no rounded weights, and predict as they did.
            tie_margin=_TIE_MARGIN * (votes is not None and not self._is_from_first_release),
            costs=np.array(self.costs or (), float),
        )

    @property
    def _is_from_first_release(self) -> bool:
        return bool(self.n_decided) and self.table_shares is None

    def _else_class(self, costs: Sequence[float] | None) -> int:
        if self.base_votes is None:
            return int(np.argmax(self.class_shares * (costs or 1)))
        return int(np.argmax(self.base_votes + np.log(costs or 1)))

    def __getstate__(self) -> dict[str, Any]:
        # Arrays may come back read-only, and the kernel would be compiled again for them.
        return {name: value for name, value in vars(self).items() if name != "inference"}


def errors_of(
    members: Sequence[RuleBase], X: Any, y: Any, is_balanced: bool = False
) -> list[float]:
    """Return the `error` of each member of one front. Encoding takes longest, and is done once."""
    values = members[0].columns.encode(X, {i for each in members for i in each.used_columns})
    labels = label_positions(members[0].classes, y)
    check_lengths(values, labels)
    weights = 1 / np.bincount(labels + 1)[labels + 1] if is_balanced else None
    errors = (is_error(m.decide(values), labels, m.base_votes is not None) for m in members)
    return [float(np.average(each, weights=weights)) for each in errors]
