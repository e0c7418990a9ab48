"""The model file's records, and the checks that a file passes before a kernel sees its numbers.

Every later release must read every version: add fields with defaults, and change none.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct, field

from fuzzy_gbml.data.categories import Category, category_text
from fuzzy_gbml.data.notation import Notation
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.rules.scores import Scores
from fuzzy_gbml.terms.terms import ALWAYS, NEVER
from fuzzy_gbml.utils.limits import LIMITS, check_limit

FORMAT = "fuzzy-gbml model"
FORMAT_VERSION = 2

# Sums of such numbers stay finite in float32.
_LARGEST_VOTE = 1e30
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0)]
Vote = Annotated[float, Meta(ge=-_LARGEST_VOTE, le=_LARGEST_VOTE)]
Breakpoints = tuple[float | None, float | None, float | None, float | None]
LabelType = Literal[
    "object", "str", "bool", "int8", "int16", "int32", "int64",
    "uint8", "uint16", "uint32", "uint64", "float16", "float32", "float64",
]  # fmt: skip


class ModelParts(NamedTuple):
    """What a model file holds, as objects."""

    settings: dict[str, Any]
    resolved_settings: dict[str, Any]
    front: list[RuleBase]
    chosen: RuleBase
    has_feature_names: bool


class Header(Struct):
    """What any version of the file starts with."""

    format: Any = None
    format_version: Any = None


class _Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A field that this release does not know could change the predictions, so it is refused."""


class SavedColumn(_Record, frozen=True):
    name: str
    categories: tuple[Category, ...] | None = None
    order: tuple[int, ...] | None = None
    has_gaps: bool | None = None
    is_whole: bool = False

    def __post_init__(self) -> None:
        is_order = self.order is None or sorted(self.order) == [*range(len(self.categories or ()))]
        _require(is_order, f"the order of {self.name!r} does not list each category once")
        check_limit("categories in a column", len(self.categories or ()))
        _require_distinct("category", map(category_text, self.categories or ()))


class SavedCondition(_Record, frozen=True, kw_only=True):
    column: str
    term: str = field(name="is")
    breakpoints: Breakpoints | None = None
    categories: tuple[str, ...] | None = None
    when_present: Literal[0, 1] | None = None
    when_missing: Share
    when_unseen: Share | None = None

    def __post_init__(self) -> None:
        if self.breakpoints is None:
            return
        left, start, end, right = points = self.trapezoid()
        _require(
            self.breakpoints.count(None) < 3
            and start <= end
            and (_is_side(left, start) or start == left == -np.inf)
            and (_is_side(end, right) or end == right == np.inf),
            f"breakpoints {points} are not a trapezoid",
        )

    def members(self) -> tuple[str, ...]:
        """Return a categorical condition's categories. A single one is also its name."""
        return (self.term,) if self.categories is None else self.categories

    def trapezoid(self) -> list[float]:
        """Return the breakpoints, with infinities for the open sides that JSON holds as null."""
        if self.when_present is not None:
            return [*(ALWAYS if self.when_present else NEVER)]
        sides = zip(self.breakpoints or (), (-np.inf, -np.inf, np.inf, np.inf), strict=True)
        return [infinity if point is None else point for point, infinity in sides]


class SavedRule(_Record, frozen=True):
    conditions: Annotated[list[SavedCondition], Meta(max_length=LIMITS["conditions in a rule"])] = (
        field(name="if")
    )
    label: Category = field(name="then")
    weight: Annotated[float, Meta(ge=0, le=_LARGEST_VOTE)]
    n_decided: Count
    n_right: Count
    coverage: Share | None = None
    confidence: Share | None = None
    mean_compatibility: Share | None = None


class SavedElse(_Record, frozen=True):
    n_decided: Count
    n_right: Count
    coverage: Share | None = None
    confidence: Share | None = None


class SavedMember(_Record, frozen=True, kw_only=True):
    training_error: Share
    weighted_error: float | None = None
    training_loss: float
    size_cost: float = 0.0
    log_loss: float | None = None
    objectives: dict[str, float] = {}
    held_out: Scores | None = None
    costs: list[Annotated[float, Meta(gt=0)]] | None = None
    class_shares: list[Share]
    table_shares: list[Share] | None = None
    base_votes: list[Vote] | None = None
    rules: Annotated[list[SavedRule], Meta(max_length=LIMITS["rules in a set"])]
    otherwise: SavedElse = field(name="else")


class SavedModel(_Record, frozen=True, kw_only=True):
    format: str
    format_version: int
    written_by: str
    settings: dict[str, Any]
    settings_not_saved: list[str]
    resolved_settings: dict[str, Any] = {}
    columns: Annotated[list[SavedColumn], Meta(min_length=1, max_length=LIMITS["features"])]
    notation: Notation | None = None
    columns_by_name: bool
    has_feature_names: bool
    classes: Annotated[list[Category], Meta(min_length=1, max_length=LIMITS["classes"])]
    label_type: LabelType
    chosen: Count
    front: list[SavedMember]

    def __post_init__(self) -> None:
        _require_distinct("column", (column.name for column in self.columns))
        _require_distinct("class", self.classes)
        _require(self._labels_fit(), f"the classes are not all of type {self.label_type}")
        _require(self.chosen < len(self.front), f"the front has no member {self.chosen}")
        terms = {
            column.name: None
            if column.categories is None
            else {*map(category_text, column.categories)}
            for column in self.columns
        }
        for member in self.front:
            self._check_member(member)
            for rule in member.rules:
                _require(rule.label in self.classes, f"{rule.label!r} is not one of the classes")
                for condition in rule.conditions:
                    _check_condition(condition, terms)

    def labels(self) -> np.ndarray:
        """Return the classes with the type that they had in training."""
        return np.array(self.classes, dtype=self.label_type)

    def _labels_fit(self) -> bool:
        if self.label_type == "object":
            return all(isinstance(label, str) for label in self.classes)
        try:
            return self.labels().tolist() == self.classes
        except ValueError, OverflowError:
            return False

    def _check_member(self, member: SavedMember) -> None:
        for per_class in member.class_shares, member.table_shares, member.base_votes, member.costs:
            _require(
                per_class is None or len(per_class) == len(self.classes),
                "shares, base votes and costs need one number per class",
            )
        lines: list[Any] = [*member.rules, member.otherwise]
        figures = [n for line in lines for n in (line.coverage, line.confidence)]
        figures += [rule.mean_compatibility for rule in member.rules]
        _require(member.table_shares is None or None not in figures, "a rule lacks its figures")
        _require(abs(sum(member.class_shares) - 1) < 1e-6, "class_shares do not add up to 1")


def _check_condition(condition: SavedCondition, categories: dict[str, set[str] | None]) -> None:
    column = condition.column
    _require(column in categories, f"a rule reads {column!r}, which is not one of the columns")
    if (known := categories[column]) is None:
        has_one_form = (condition.breakpoints is None) != (condition.when_present is None)
        _require(
            has_one_form and condition.categories is None,
            f"a term of {column!r} has no breakpoints",
        )
        return
    for name in condition.members():
        is_category = condition.breakpoints is None and name in known
        _require(is_category, f"{name!r} is not a category of {column!r}")


def _is_side(low: float, high: float) -> bool:
    """Tell whether a trapezoid's side between these points is upright or has a finite slope."""
    return high >= low and np.isfinite([low, high, 1 / (high - low or 1)]).all().item()


def _require_distinct(what: str, values: Iterable[object]) -> None:
    for value, count in Counter(values).most_common(1):
        _require(count == 1, f"the {what} {value!r} is listed twice")


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def is_gzipped(path: object) -> bool:
    """Tell whether a model file of this name is compressed."""
    return str(path).endswith(".gz")
