"""The scanner, compiled. Importing this imports Numba."""

from types import FunctionType

from maxmargin._kernels import kernel
from maxmargin._readers.svmlight import scanner

_INLINED = "_byte", "_read_integer", "_read_number"

# Copies of its functions, which find one another in a scope of their own.
_scope = dict(vars(scanner))
for _name in "_high_product", "_nearest_float", *_INLINED, "scan":
    _scope[_name] = kernel(FunctionType(_scope[_name].__code__, _scope), inline=_name in _INLINED)

scan = _scope["scan"]
