"""Kernels that work on many cases side by side, one in each *lane* of the processor's vectors.

A kernel is written as Python that runs once, on `Value`s whose operators emit instructions for LLVM, the
compiler under Numba. LLVM maps a vector onto whatever the processor has: AVX-512, AVX2 or NEON. So speed does
not hang on an auto-vectoriser, and a kernel compiles in a tenth of a second.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache, wraps
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike, NDArray

from rpslab.runtime.machine_code import loaded, processor

BIT, INDEX = ir.IntType(1), ir.IntType(64)
CACHE_LINE = 64
#: A bit of the x86 register MXCSR.
FLUSH_TO_ZERO = 1 << 15
Build = TypeVar("Build", bound=Callable[..., Any])
_COMPILING = threading.RLock()


class Kernel:
    """A function being written. `arguments` maps each name to an array's dtype, or to `int`.

    Vectors have `lanes` numbers of the dtype `real`. Arrays must not overlap, and nothing checks an index.
    A `light` kernel skips most of LLVM's optimiser, which saves a third of the time to compile it.
    """

    def __init__(
        self, lanes: int, real: DTypeLike, arguments: Mapping[str, Any], light: bool = False
    ) -> None:
        self._light = light
        self.lanes, self.real, self._arguments = lanes, _element(real), dict(arguments)
        kinds = [INDEX if kind is int else _element(kind).as_pointer() for kind in arguments.values()]
        self._module = ir.Module()
        self._function = ir.Function(self._module, ir.FunctionType(ir.VoidType(), kinds), "kernel")
        # Or else each register that is put aside on the stack straddles two cache lines.
        self._function.attributes.alignstack = CACHE_LINE
        self._function.attributes.add("nounwind")  # llvmlite writes the alignment only beside some attribute
        for argument in self._function.args:
            if argument.type != INDEX:
                argument.add_attribute("noalias")
        self._entry = ir.IRBuilder(self._function.append_basic_block())
        self._body = self._function.append_basic_block()
        self.builder = ir.IRBuilder(self._body)
        self._given = dict(zip(arguments, self._function.args, strict=True))

    def integer(self, name: str) -> "Value":
        return Value(self, self._given[name])

    def scalars(self, name: str) -> "Array":
        return Array(self, self._given[name], _element(self._arguments[name]))

    def rows(self, name: str) -> "Array":
        """An array shaped (row, lane)."""
        return Array(self, self._given[name], ir.VectorType(_element(self._arguments[name]), self.lanes))

    def masks(self, name: str) -> "Array":
        """An array of integers with a bit for each lane."""
        return Array(self, self._given[name], ir.VectorType(BIT, self.lanes))

    def constant(self, number: float, dtype: DTypeLike | None = None) -> "Value":
        return Value(self, (self.real if dtype is None else _element(dtype))(number))

    def number(self, value: "Value | float") -> "Value":
        return value.number() if isinstance(value, Value) else self.constant(value)

    def vector(self, value: "Value | float", dtype: DTypeLike | None = None) -> "Value":
        """In every lane."""
        return (value if isinstance(value, Value) else self.constant(value, dtype)).spread()

    def variable(self, first: "Value") -> "Variable":
        """What a loop carries from one pass to the next."""
        return Variable(self, self._entry.alloca(first.code.type), first)

    @contextmanager
    def loop(self, stop: "Value", start: "Value | int" = 0, step: int = 1) -> Iterator["Value"]:
        counter = self.variable(self.constant(0, np.int64) + start)
        test, body, after = (self._function.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        position = counter.value
        self.builder.cbranch((position < stop).code, body, after)
        self.builder.position_at_end(body)
        yield position
        counter.value = position + step
        self.builder.branch(test)
        self.builder.position_at_end(after)

    def cases(self, which: "Value", count: int) -> Iterator[int]:
        """What is written in pass k over these runs only if the integer `which` is k."""
        *bodies, after = (self._function.append_basic_block() for _ in range(count + 1))
        switch = self.builder.switch(which.code, bodies[0])
        for k, body in enumerate(bodies):
            if k:
                switch.add_case(k, body)
            self.builder.position_at_end(body)
            yield k
            self.builder.branch(after)
        self.builder.position_at_end(after)

    def when(self, mask: "Value") -> AbstractContextManager[Any]:
        """Skips what is written inside unless the mask holds in some lane."""
        return self.builder.if_then((~mask.packed().equals(0)).code)

    def intrinsic(self, name: str, *values: "Value") -> "Value":
        kind, suffix = values[0].code.type, values[0].element.intrinsic_name
        name = f"llvm.{name}.{f'v{self.lanes}' * values[0].wide}{suffix}"
        function = self._module.globals.get(name) or ir.Function(
            self._module, ir.FunctionType(kind, [kind] * len(values)), name
        )
        return Value(self, self.builder.call(function, [value.code for value in values]))

    def compile(self) -> Callable[..., None]:
        """The kernel as a function of its arguments by name. It releases the GIL."""
        bind = self.compile_to_bind()
        return lambda **given: bind(**given)()

    def compile_to_bind(self) -> Callable[..., Callable[[], None]]:
        """The same in two steps, for a kernel that runs on the same arrays many times: they are checked once."""
        self.builder.ret_void()
        self._entry.branch(self._body)
        return loaded(str(self._module), self._arguments, self._light)


class Value:
    """One number, or one for each lane. A comparison gives a *mask*, which counts as 0 or 1 in arithmetic."""

    def __init__(self, kernel: Kernel, code: Any, factors: tuple["Value", "Value"] | None = None) -> None:
        self.kernel, self.code, self._factors = kernel, code, factors
        self.wide = isinstance(code.type, ir.VectorType)
        self.element = code.type.element if self.wide else code.type
        self.whole = isinstance(self.element, ir.IntType)
        self.is_mask = self.element == BIT

    def spread(self) -> "Value":
        if self.wide:
            return self
        lanes, builder = self.kernel.lanes, self.kernel.builder
        if isinstance(self.code, ir.Constant):
            return self._like(_in_every_lane(self.code, lanes))
        if self.is_mask:  # as the bits of an integer, which leaves the vector units free
            bits = builder.sext(self.code, ir.IntType(lanes))
            return self._like(builder.bitcast(bits, ir.VectorType(BIT, lanes)))
        unset, zeros = (
            _in_every_lane(each, lanes) for each in (self.element(ir.Undefined), ir.IntType(32)(0))
        )
        first = builder.insert_element(unset, self.code, INDEX(0))
        return self._like(builder.shuffle_vector(first, first, zeros))

    def number(self) -> "Value":
        return where(self, 1.0, 0.0) if self.is_mask else self

    def cast(self, dtype: DTypeLike) -> "Value":
        """The same number in another type. A float is cut towards 0, and must fit."""
        target, builder = _element(dtype), self.kernel.builder
        if isinstance(target, ir.IntType):
            wider = self.whole and target.width > self.element.width
            convert = builder.sext if wider else builder.trunc if self.whole else builder.fptosi
        else:
            convert = builder.sitofp if self.whole else builder.fpext
        return self._like(convert(self.code, self._shaped(target)))

    def bits_as(self, dtype: DTypeLike) -> "Value":
        return self._like(self.kernel.builder.bitcast(self.code, self._shaped(_element(dtype))))

    def packed(self) -> "Value":
        """A mask as one integer, with a bit for each lane."""
        return self._like(self.kernel.builder.bitcast(self.spread().code, ir.IntType(self.kernel.lanes)))

    def folded(self, combine: Callable[["Value", "Value"], "Value"]) -> "Value":
        """All lanes as one number, half with half, and so in the same order on any processor."""
        builder, value = self.kernel.builder, self
        while half := value.code.type.count // 2:
            picks = (
                ir.VectorType(ir.IntType(32), half)([*range(first, first + half)]) for first in (0, half)
            )
            value = combine(*(self._like(builder.shuffle_vector(value.code, value.code, k)) for k in picks))
        return self._like(builder.extract_element(value.code, INDEX(0)))

    def is_number_like(self, other: "Value") -> "Value":
        """Where neither is NaN."""
        return self._compare("ord", other)

    def __add__(self, other: Any) -> "Value":
        # Fusing here, and nowhere else, gives the same bits on all processors that can fuse.
        for product, rest in (self, other), (other, self):
            if isinstance(product, Value) and product._factors:
                return self.kernel.intrinsic("fmuladd", *_alike(*product._factors, rest))
        return self._binary("fadd", "add", other)

    def __sub__(self, other: Any) -> "Value":
        return self._binary("fsub", "sub", other)

    def __rsub__(self, other: Any) -> "Value":
        return _alike(other, self)[0] - self

    def __mul__(self, other: Any) -> "Value":
        for mask, kept in (self, other), (other, self):
            if isinstance(mask, Value) and mask.is_mask:
                # Adding -0.0 changes no number, which lets LLVM make `x + mask * y` one masked addition.
                return where(mask, kept, -0.0)
        product = self._binary("fmul", "mul", other)
        return product if self.whole else Value(self.kernel, product.code, (self, other))

    def __truediv__(self, other: Any) -> "Value":
        return self._binary("fdiv", "sdiv", other)

    def __rtruediv__(self, other: Any) -> "Value":
        return _alike(other, self)[0] / self

    def __lt__(self, other: Any) -> "Value":
        return self._compare("<", other)

    def __gt__(self, other: Any) -> "Value":
        return self._compare(">", other)

    def __ge__(self, other: Any) -> "Value":
        return self._compare(">=", other)

    def equals(self, other: Any) -> "Value":
        return self._compare("==", other)

    def __and__(self, other: Any) -> "Value":
        return self._bitwise("and_", other)

    def __or__(self, other: Any) -> "Value":
        return self._bitwise("or_", other)

    def __xor__(self, other: Any) -> "Value":
        return self._bitwise("xor", other)

    def __invert__(self) -> "Value":
        return self._bitwise("xor", -1)

    def __lshift__(self, other: Any) -> "Value":
        return self._bitwise("shl", other)

    def __rshift__(self, other: Any) -> "Value":
        return self._bitwise("lshr", other)

    def __neg__(self) -> "Value":
        return self._like(self.kernel.builder.fneg(self.code))

    def __abs__(self) -> "Value":
        return self.kernel.intrinsic("fabs", self)

    __radd__, __rmul__ = __add__, __mul__

    def _binary(self, of_floats: str, of_integers: str, other: Any) -> "Value":
        x, y = _alike(self, other)
        return self._like(getattr(self.kernel.builder, of_integers if x.whole else of_floats)(x.code, y.code))

    def _bitwise(self, name: str, other: Any) -> "Value":
        x, y = _alike(self, other, masks=True)
        return self._like(getattr(self.kernel.builder, name)(x.code, y.code))

    def _compare(self, how: str, other: Any) -> "Value":
        x, y = _alike(self, other)
        builder = self.kernel.builder
        return self._like((builder.icmp_signed if x.whole else builder.fcmp_ordered)(how, x.code, y.code))

    def _shaped(self, element: ir.Type) -> ir.Type:
        return ir.VectorType(element, self.kernel.lanes) if self.wide else element

    def _like(self, code: Any) -> "Value":
        return Value(self.kernel, code)


class Variable:
    def __init__(self, kernel: Kernel, place: Any, first: Value) -> None:
        self._kernel, self._place, self._wide = kernel, place, first.wide
        self.value = first

    @property
    def value(self) -> Value:
        return Value(self._kernel, self._kernel.builder.load(self._place))

    @value.setter
    def value(self, value: Value) -> None:
        self._kernel.builder.store((value.spread() if self._wide else value).code, self._place)


class Array:
    def __init__(self, kernel: Kernel, start: Any, item: ir.Type) -> None:
        self._kernel, self._wide = kernel, isinstance(item, ir.VectorType)
        self._start = kernel.builder.bitcast(start, item.as_pointer())

    def __getitem__(self, position: Value | int) -> Value:
        return Value(self._kernel, self._kernel.builder.load(self._at(position), align=1))

    def __setitem__(self, position: Value | int, value: Value) -> None:
        self._kernel.builder.store(
            (value.spread() if self._wide else value).code, self._at(position), align=1
        )

    def _at(self, position: Value | int) -> Any:
        index = position.code if isinstance(position, Value) else INDEX(position)
        return self._kernel.builder.gep(self._start, [index], inbounds=True)


def where(condition: Value, x: Any, y: Any) -> Value:
    """x where the condition is not 0, and y elsewhere."""
    kernel = condition.kernel
    if not isinstance(x, Value) and not isinstance(y, Value):
        x = kernel.constant(x)
    x, y = _alike(x, y)
    mask = condition if condition.is_mask else ~condition.equals(0)
    if mask.wide or x.wide:  # one condition for all lanes would become a branch, and be mispredicted
        mask, x, y = mask.spread(), x.spread(), y.spread()
    return Value(kernel, kernel.builder.select(mask.code, x.code, y.code))


def looked_up(table: Sequence[Value], position: Value) -> Value:
    """Each lane's entry of at most 8 numbers. Written lane by lane, which LLVM makes one permutation of a register."""
    builder, element = position.kernel.builder, table[0].element
    entries, result = (ir.VectorType(element, size)(None) for size in (8, position.kernel.lanes))
    for k, entry in enumerate(table):
        entries = builder.insert_element(entries, entry.code, INDEX(k))
    for lane in map(INDEX, range(position.kernel.lanes)):
        entry = builder.extract_element(entries, builder.extract_element(position.code, lane))
        result = builder.insert_element(result, entry, lane)
    return Value(position.kernel, result)


def maximum(x: Any, y: Any) -> Value:
    """y if either is NaN, as the processor has it."""
    return where(x > y, x, y)


def minimum(x: Any, y: Any) -> Value:
    return where(x < y, x, y)


@contextmanager
def without_subnormals(kernel: Kernel) -> Iterator[None]:
    """Within this, a result too small for a normal float is 0 on x86, where fading into subnormal ones is slow."""
    if not processor().system.startswith("x86"):
        yield
        return
    control = kernel.variable(kernel.constant(0, np.int32))
    address = kernel.builder.bitcast(control._place, ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type])
    save, load = (ir.Function(kernel._module, kind, f"llvm.x86.sse.{name}mxcsr") for name in ("st", "ld"))
    kernel.builder.call(save, [address])
    usual = control.value
    control.value = usual | FLUSH_TO_ZERO
    kernel.builder.call(load, [address])
    yield
    control.value = usual
    kernel.builder.call(load, [address])


def compiled_once(build: Build) -> Build:
    """For a function that writes and compiles a kernel: threads that want the same one wait for it."""
    remembered = lru_cache(maxsize=256)(build)

    # This second cache lets a thread have a finished kernel while another is compiling.
    @lru_cache(maxsize=256)
    @wraps(build)
    def waiting(*arguments: Any) -> Any:
        with _COMPILING:
            return remembered(*arguments)

    return waiting  # type: ignore[return-value]


def aligned_rows(rows: int, lanes: int, dtype: DTypeLike) -> NDArray:
    """A vector that straddles two cache lines costs twice as much to move."""
    room = np.empty(rows * lanes + CACHE_LINE, dtype)
    return room[-room.ctypes.data % CACHE_LINE // room.itemsize :][: rows * lanes].reshape(rows, lanes)


@lru_cache(maxsize=4096)
def _in_every_lane(constant: ir.Constant, lanes: int) -> ir.Constant:
    """Shared, since writing one out for each use would take a third of the time to compile."""
    return ir.VectorType(constant.type, lanes)(constant)


def _alike(*values: Any, masks: bool = False) -> list[Value]:
    """Python numbers take the type of the others, and scalars are spread if any is a vector."""
    values = tuple(x.number() if isinstance(x, Value) and not masks else x for x in values)
    model = next(x for x in values if isinstance(x, Value))
    typed = [x if isinstance(x, Value) else Value(model.kernel, model.element(x)) for x in values]
    return [x.spread() for x in typed] if any(x.wide for x in typed) else typed


def _element(dtype: DTypeLike) -> ir.Type:
    kind = np.dtype(dtype)
    if kind.kind == "f":
        return ir.FloatType() if kind.itemsize == 4 else ir.DoubleType()
    return BIT if kind.kind == "b" else ir.IntType(8 * kind.itemsize)
