"""Handing a named tuple of arrays from kernel to kernel by its address.

numba passes a tuple by value, as seven or more words per array. With a score of arrays, that is
most of the code that it compiles, and most of a short call's time.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from fuzzy_gbml.search.arrays.lanes import intrinsic


class Reference(types.Type):
    """The address of a named tuple, with its attributes."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference({target})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return f"Reference{self.target.instance_class.__name__}", ()


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        pointer = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


@intrinsic
def reference(_: Any, fields: Any) -> Any:
    """Return a stand-in for the tuple that is valid until the calling kernel returns."""
    return Reference(fields)(fields), lambda _, builder, __, given: cgutils.alloca_once_value(
        builder, given[0]
    )


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:  # type: ignore[override]
        fields = dict(zip(reference.target.fields, reference.target, strict=True))
        return fields.get(name)


@lower_getattr_generic(Reference)
def _load_attribute(_: Any, builder: Any, reference: Reference, address: Any, name: str) -> Any:
    return builder.load(
        cgutils.gep_inbounds(builder, address, 0, reference.target.fields.index(name))
    )
