"""Compiling a function that only kernels call, without making machine code for it.

numba optimises each function and generates its code, and does both again inside every caller. Here
that happens once, in the outermost kernel. If a later numba no longer calls the method below, the
result is the same, and only compiling takes longer.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkedOnly(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        library: Any = self
        library._finalized = True
        library._get_module_for_linking()  # it keeps a copy for the callers
        library._finalized = False
        for function in library._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM emits no code for these


class LinkedOnlyCompiler(Compiler):
    """numba's own pipeline, with a library that is good for linking alone."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
