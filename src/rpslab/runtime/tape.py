"""Recording arithmetic: plain Python and NumPy code, run once on numbers that write down what is done to them.

The record is a list of *steps*, each an operation and the positions of its operands. It is plain data, so it
can be compiled, evaluated on arrays, used as a cache key and sent to another machine.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from math import isnan, nan
from numbers import Real
from typing import Any

import numpy as np

#: ("input", name, position), ("constant", value), or an operation and the positions of earlier steps.
Step = tuple
ON_ARRAYS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": np.maximum,
    "min": np.minimum,
    "less": lambda x, y: 1.0 * np.less(x, y),
    "at_most": lambda x, y: 1.0 * np.less_equal(x, y),
    "select": np.where,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
}
#: Numbers this close, for their size, compare as equal, so that rounding never decides a tie.
SAME = 1e-6
MOST_PATHS, MOST_CONDITIONS, MOST_STEPS = 4096, 200, 200_000


class Unrecordable(TypeError):
    """The code did something with a recording number that cannot be written down. The message has the cure."""


class Tape:
    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.steps = list(steps)
        self._positions = {step: at for at, step in enumerate(self.steps)}
        self._decided: dict[int, bool] = {}
        #: Each operation, as `evaluate` takes them: evaluating with these copies steps onto this tape.
        self.operations = {name: partial(self.apply, name) for name in ON_ARRAYS}

    def input(self, name: str, position: int = 0) -> "Number":
        return self._write(("input", name, position))

    def inputs(self, name: str, count: int, first: int = 0) -> "Numbers":
        return numbers([self.input(name, first + position) for position in range(count)])

    def number(self, value: Any) -> "Number":
        if isinstance(value, Number):
            return value
        if not isinstance(value, Real | np.bool_):
            raise Unrecordable(f"a number was expected, not {value!r}.")
        if isnan(value):
            raise Unrecordable(
                "a number is NaN. That also happens to an array of floats that is changed in place under another "
                "name, as by `out=` or a helper's `+=`: make it with dtype=object."
            )
        return self._constant(float(value))

    def _constant(self, value: float) -> "Number":
        """All NaNs are one object, so that their steps compare equal."""
        return self._write(("constant", nan if isnan(value) else value))

    def apply(self, operation: str, *operands: Any) -> "Number":
        given = [self.number(operand) for operand in operands]
        values = [number.constant for number in given]
        if None not in values:
            with np.errstate(all="ignore"):
                return self._constant(float(ON_ARRAYS[operation](*values)))
        match operation, values:
            case ("add", [0, _]) | ("mul", [1, _]) | ("mul", [_, 0]):
                return given[1]
            case ("add" | "sub", [_, 0]) | ("mul" | "div", [_, 1]) | ("mul", [0, _]):
                return given[0]
            case "select", [condition, _, _] if condition is not None or given[1].at == given[2].at:
                return given[1 if condition else 2]
        return self._write((operation, *(number.at for number in given)))

    def every_path(self, function: Callable[[], Sequence[Any]]) -> list["Number"]:
        """The numbers that `function` returns, whichever way each of its conditions falls.

        It is run once for each way, and the results are joined by `select` steps.
        """
        paths = 0

        def follow(decided: dict[int, bool]) -> list[Number]:
            nonlocal paths
            if (paths := paths + 1) > MOST_PATHS:
                raise Unrecordable(
                    f"its conditions can fall in over {MOST_PATHS:,} ways. Use np.where or np.maximum for some."
                )
            self._decided = taken = dict(decided)
            results = [self.number(value) for value in function()]
            while len(taken) > len(decided):
                condition, _ = taken.popitem()
                others = zip(results, follow(taken | {condition: False}), strict=True)
                results = [self.apply("select", Number(self, condition), *pair) for pair in others]
            return results

        return follow({})

    def decide(self, condition: "Number") -> bool:
        if len(self._decided) > MOST_CONDITIONS:
            raise Unrecordable("a loop's length depends on the play. Give it a fixed length.")
        return self._decided.setdefault(condition.at, True)

    def _write(self, step: Step) -> "Number":
        if step not in self._positions:
            if len(self.steps) == MOST_STEPS:
                raise Unrecordable(f"it takes over {MOST_STEPS:,} operations, which is the limit.")
            self._positions[step] = len(self.steps)
            self.steps.append(step)
        return Number(self, self._positions[step])


def operands(step: Step) -> tuple[int, ...]:
    return () if step[0] in ("input", "constant") else step[1:]


def other_operands(values: Sequence["Number"], operation: str, side: int | None = None) -> list["Number"]:
    """The other operand of each, if all are this operation with the same operand on one side. Otherwise none."""
    steps = [value.tape.steps[value.at] for value in values]
    if any(step[0] != operation for step in steps) or (side and len({step[side] for step in steps}) > 1):
        return []
    return [Number(values[0].tape, step[2 if side == 1 else 1]) for step in steps]


def needed(steps: Sequence[Step], wanted: Iterable[int], given: Iterable[int] = ()) -> list[int]:
    """The positions, in order, of the wanted steps and all that they rest on, down to those `given`."""
    found, ends = set(wanted), set(given)
    for at in range(max(found, default=-1), -1, -1):
        if at in found and at not in ends:
            found.update(operands(steps[at]))
    return sorted(found)


def inputs_read(steps: Sequence[Step], wanted: Iterable[int]) -> list[tuple[str, int]]:
    return [steps[at][1:] for at in needed(steps, wanted) if steps[at][0] == "input"]


def evaluate(
    steps: Sequence[Step],
    wanted: Sequence[int],
    inputs: Callable[[str, int], Any],
    operations: Mapping[str, Callable[..., Any]] = ON_ARRAYS,
    given: Mapping[int, Any] | None = None,
) -> list[Any]:
    """The wanted steps' values. `given` holds those of some steps, which are then not worked out."""
    return evaluate_abreast(steps, wanted, inputs, operations, [given or {}])[0]


def evaluate_abreast(
    steps: Sequence[Step],
    wanted: Sequence[int],
    inputs: Callable[[str, int], Any],
    operations: Mapping[str, Callable[..., Any]],
    cases: Sequence[Mapping[int, Any]],
) -> list[list[Any]]:
    """`evaluate` for several cases that are given the same steps. Each step is taken in all before the next."""
    worked = [dict(given) for given in cases]
    for at in needed(steps, wanted, cases[0]):
        kind, *rest = steps[at]
        for values in worked if at not in cases[0] else ():
            if kind in operations:
                values[at] = operations[kind](*(values[operand] for operand in rest))
            else:
                values[at] = inputs(*rest) if kind == "input" else rest[0]
    return [[values[at] for at in wanted] for values in worked]


def _apply(operation: str, *values: Any) -> Any:
    tape = next((value.tape for value in values if isinstance(value, Number)), None)
    return tape.apply(operation, *values) if tape else float(ON_ARRAYS[operation](*map(float, values)))


def _compared(operation: str, x: Any, y: Any) -> Any:
    """x is moved a little, up for "less" and down for "at_most", so that numbers that nearly tie do tie."""

    def is_zero(value: Any) -> bool:
        return (value.constant if isinstance(value, Number) else value) == 0

    # `x - y < 0` must allow for rounding just as `x < y` does.
    if is_zero(y) and (parts := _difference(x)):
        x, y = parts
    elif is_zero(x) and (parts := _difference(y)):
        y, x = parts
    if not (is_zero(x) or is_zero(y)):
        x = _apply("max" if operation == "less" else "min", x * (1 + SAME), x * (1 - SAME))
    return _apply(operation, x, y)


_less, _at_most = partial(_compared, "less"), partial(_compared, "at_most")


def _difference(value: Any) -> list["Number"]:
    if isinstance(value, Number) and (step := value.tape.steps[value.at])[0] == "sub":
        return [Number(value.tape, at) for at in step[1:]]
    return []


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, Real) and abs(whole := int(float(exponent))) <= 16 and whole == exponent:
        product = reduce(partial(_apply, "mul"), [base] * abs(whole), 1.0)
        return product if whole >= 0 else 1 / product
    return _apply("select", exponent, _apply("exp", exponent * _apply("log", base)), 1)


def _truth(x: Any) -> Any:
    return _apply("select", x, 1, 0)


#: NumPy's functions that can be recorded, by name, for single numbers.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "add": partial(_apply, "add"),
    "subtract": partial(_apply, "sub"),
    "multiply": partial(_apply, "mul"),
    "divide": partial(_apply, "div"),
    "maximum": partial(_apply, "max"),
    "minimum": partial(_apply, "min"),
    "exp": partial(_apply, "exp"),
    "log": partial(_apply, "log"),
    "sqrt": partial(_apply, "sqrt"),
    "power": _power,
    "square": lambda x: x * x,
    **dict.fromkeys(("positive", "conjugate"), lambda x: x),
    "negative": lambda x: -1 * x,
    "absolute": lambda x: _apply("max", x, -x),
    "sign": lambda x: _less(0, x) - _less(x, 0),
    "log1p": lambda x: _apply("log", 1 + x),
    "expm1": lambda x: _apply("exp", x) - 1,
    "tanh": lambda x: 1 - 2 / (_apply("exp", 2 * x) + 1),
    "expit": lambda x: 1 / (1 + _apply("exp", -x)),
    "clip": lambda x, least, most: _apply("min", _apply("max", x, least), most),
    "less": _less,
    "greater": lambda x, y: _less(y, x),
    "less_equal": _at_most,
    "greater_equal": lambda x, y: _at_most(y, x),
    "equal": lambda x, y: _at_most(x, y) * _at_most(y, x),
    "not_equal": lambda x, y: 1 - _at_most(x, y) * _at_most(y, x),
    **dict.fromkeys(("logical_and", "bitwise_and"), lambda x, y: _apply("select", x, _truth(y), 0)),
    **dict.fromkeys(("logical_or", "bitwise_or"), lambda x, y: _apply("select", x, 1, _truth(y))),
    **dict.fromkeys(("logical_not", "invert"), lambda x: _apply("select", x, 0, 1)),
}


class _Recording:
    """Sends NumPy's functions to `_FUNCTIONS`, an element at a time."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
        single = method == "__call__" and not any(
            isinstance(value, np.ndarray | list | tuple) for value in values
        )
        if single and ufunc.__name__ in _FUNCTIONS:  # a number never changes, so `x += y` makes a new one
            return _FUNCTIONS[ufunc.__name__](*values)
        function: Any = ufunc
        if ufunc is not np.matmul:
            if ufunc.__name__ not in _FUNCTIONS:
                raise Unrecordable(
                    f"np.{ufunc.__name__} cannot be used. Arithmetic, comparisons, exp, log, sqrt and tanh can."
                )
            function = np.frompyfunc(_FUNCTIONS[ufunc.__name__], ufunc.nin, 1, identity=ufunc.identity)
        (out,) = options.pop("out", [None])
        options.pop("dtype", None)
        if options.pop("where", True) is not True:
            raise Unrecordable("`where=` cannot be used. Write np.where(condition, this, that) instead.")
        result = _wrapped(getattr(function, method)(*map(_plain, values), **options))
        if isinstance(out, np.ndarray) and out.dtype == object:
            out[...] = result
            return out
        if isinstance(out, np.ndarray):
            # `floats += recorded` binds the name to the result. Any other name for the array must not pass unnoticed.
            out[...] = nan
        return result

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if func is np.where and len(args) == 3:
            return _wrapped(np.frompyfunc(partial(_apply, "select"), 3, 1)(*map(_plain, args)))
        if func is np.isclose:
            return np.equal(*args[:2])
        return _wrapped(_plain(0).__array_function__(func, (np.ndarray,), args, kwargs))

    def astype(self, dtype: Any, *args: Any, **kwargs: Any) -> Any:
        if np.dtype(dtype).kind not in "fO":
            raise Unrecordable(
                "a number that depends on the play has no other type. A comparison is already 0 or 1."
            )
        return +self  # type: ignore[operator]


class Numbers(_Recording, np.ndarray):
    """An array of recording numbers."""

    def argmax(self, *args: Any, **kwargs: Any) -> Any:
        """One path for each answer, where NumPy's own would take one for each order of the comparisons."""
        if self.ndim > 1 or not len(self):
            return super().argmax(*args, **kwargs)
        return next((k for k in range(len(self) - 1) if self[k] >= self[k + 1 :].max()), len(self) - 1)

    def argmin(self, *args: Any, **kwargs: Any) -> Any:
        return (-self).argmax(*args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(_decided(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(_decided(key), value)


def _decided(key: Any) -> Any:
    """A recorded mask, as it falls on this path."""
    return np.array([bool(each) for each in key.flat]).reshape(key.shape) if isinstance(key, Numbers) else key


class Number(_Recording, np.lib.mixins.NDArrayOperatorsMixin):
    """The result of one step."""

    def __init__(self, tape: Tape, at: int) -> None:
        self.tape, self.at = tape, at

    @property
    def constant(self) -> float | None:
        kind, value, *_ = self.tape.steps[self.at]
        return value if kind == "constant" else None

    def __bool__(self) -> bool:
        return self.tape.decide(self) if self.constant is None else bool(self.constant)

    def __float__(self) -> float:
        raise Unrecordable(
            "a number that depends on the play cannot become a float. Use np.exp and np.log instead of the "
            "math module, and make an array that is to hold such numbers with dtype=object."
        )

    def __index__(self) -> int:
        raise Unrecordable(
            "a number that depends on the play cannot be an index or a count. `seen.action`, `seen.opponent` and "
            "np.argmax can: to remember an action, keep `seen.chosen` in the state and take its np.argmax."
        )

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """On an ordinary array of objects, np.exp calls each element's `exp`."""
        if name not in _FUNCTIONS:
            raise AttributeError(f"a single number has no `{name}`")
        return partial(_FUNCTIONS[name], self)

    def __repr__(self) -> str:
        return "<a number>"


def numbers(values: Any) -> Numbers:
    return np.array(values, dtype=object).view(Numbers)


def _plain(value: Any) -> np.ndarray:
    return np.asarray(value, dtype=object)


def _wrapped(result: Any) -> Any:
    if isinstance(result, np.ndarray) and result.dtype == object:
        return result.view(Numbers) if result.ndim else result.item()
    return result
