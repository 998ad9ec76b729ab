"""Turns a planner into a template: straight-line code that serves a whole class of shapes.

A planner is an ordinary function of integers, and takes about 100 microseconds. Here it runs once
on `Symbol`s, which record the arithmetic that is done to them. Each decision that the planner takes
on a symbol becomes a guard. The record is compiled to Python, and then gives the same result as the
planner for any numbers that pass the guards. A guard that fails leads to another template, which is
traced when it is first needed.

Any planner is traced correctly, but each way through it costs a trace of a few milliseconds. So
planners branch only to choose kernels, and otherwise use `lesser`, `greater` and `choose`. They
must be pure, and keep sizes out of sets, dict keys and `range`, which guard on an exact value.
"""

import collections
import math
import operator
import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")
Number = TypeVar("Number", int, float)
Template = Callable[..., Any]


class Trace:
    """What one run of a planner has computed, and what it has decided on."""

    def __init__(self) -> None:
        self.symbols: dict[object, Symbol] = {}  # by expression, so that each is computed once
        self.guards: list[Symbol] = []


class Symbol:
    """A value that depends on the planner's numbers, and the expression that computes it."""

    __slots__ = ("code", "is_fixed", "number", "operands", "trace", "value")

    def __init__(self, trace: Trace, value: Any, code: str, operands: tuple[Any, ...]) -> None:
        self.trace, self.value, self.code, self.operands = trace, value, code, operands
        self.number, self.is_fixed = len(trace.symbols), False

    def __bool__(self) -> bool:
        return bool(fixed(self if type(self.value) is bool else cast(Any, self) != 0))

    def __index__(self) -> int:
        return operator.index(cast(int, fixed(self)))

    def __hash__(self) -> int:
        return hash(fixed(self))

    def __repr__(self) -> str:
        return repr(fixed(self))

    def __neg__(self) -> Any:
        return _derived("-{}", operator.neg, self)

    def __abs__(self) -> Any:
        return _derived("{0} if {0} >= 0 else -{0}", abs, self)

    def bit_length(self) -> Any:
        return _derived("{}.bit_length()", int.bit_length, self)


def _define_operator(name: str, sign: str, neutral: int | None = None) -> None:
    function, code = getattr(operator, f"__{name}__"), f"{{}} {sign} {{}}"
    commutes = name in ("add", "mul", "or", "and", "eq", "ne")

    def apply(a: Any, b: Any) -> Any:
        if not isinstance(a, _NUMBERS) or not isinstance(b, _NUMBERS):
            return NotImplemented
        if commutes and (type(a) is not Symbol or (type(b) is Symbol and a.number > b.number)):
            a, b = b, a
        if type(b) is int and type(a.value) is int:
            if b == neutral:
                return a
            if b == 0 and name == "mul":
                return 0
        return _derived(code, function, a, b)

    setattr(Symbol, f"__{name}__", apply)
    setattr(Symbol, f"__r{name}__", lambda b, a: apply(a, b))


_NUMBERS = (Symbol, int, float)
for _operator in (
    *(("add", "+", 0), ("sub", "-", 0), ("mul", "*", 1), ("floordiv", "//", 1), ("truediv", "/")),
    *(("mod", "%"), ("lshift", "<<", 0), ("rshift", ">>", 0), ("or", "|", 0), ("and", "&")),
    *(("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="), ("ne", "!=")),
):
    _define_operator(*_operator)


def lesser(a: Number, b: Number) -> Number:
    return cast(Number, _derived("{0} if {0} < {1} else {1}", min, a, b))


def greater(a: Number, b: Number) -> Number:
    return cast(Number, _derived("{0} if {0} > {1} else {1}", max, a, b))


def choose(condition: Any, a: T, b: T) -> T:
    """``a if condition else b``, without a guard."""
    if not (type(condition) is Symbol and not condition.is_fixed):
        return a if condition else b
    if a is b:
        return a
    return cast(T, _derived("{1} if {0} else {2}", lambda c, a, b: a if c else b, condition, a, b))


def call(function: Callable[..., T], *arguments: Any) -> T:
    """Has the template call a pure function, on numbers or tuples of them."""
    code = "{}(" + "{}, " * len(arguments) + ")"
    return cast(T, _derived(code, operator.call, function, *map(_joined, arguments)))


def ceil_of(x: float) -> int:
    return cast(int, _derived("{}.__ceil__()", math.ceil, x))


def fixed(x: Any) -> Any:
    """The value of a symbol. The template then serves only numbers that give this value."""
    if type(x) is not Symbol:
        return x
    if not x.is_fixed:
        x.is_fixed = True
        x.trace.guards.append(x)
    return x.value


def _derived(code: str, function: Callable[..., Any], *operands: Any) -> Any:
    value = function(*[x.value if type(x) is Symbol else x for x in operands])
    operands = tuple([x.value if type(x) is Symbol and x.is_fixed else x for x in operands])
    for x in operands:
        if type(x) is Symbol:
            key = code, *[y if type(y) is int else (id(y),) for y in operands]
            symbol = x.trace.symbols.setdefault(key, Symbol(x.trace, value, code, operands))
            return value if symbol.is_fixed else symbol
    return value


def _joined(x: Any) -> Any:
    """Makes one symbol of a tuple that holds symbols. The template builds it as a plain tuple."""
    items = [*map(_joined, x)] if isinstance(x, tuple) else []
    if any(type(y) is Symbol for y in items):
        return _derived("(" + "{}, " * len(items) + ")", lambda *values: values, *items)
    return x


def _opened(x: Symbol) -> Any:
    """An argument with a symbol for each int in it. Guards fix everything else about it."""
    kind = fixed(_derived("{}.__class__", type, x))
    if kind is not tuple:
        return x if kind is int else None if x.value is None else fixed(x)
    length = fixed(_derived("len({})", len, x))
    return tuple(_opened(_derived("{}[{}]", operator.getitem, x, i)) for i in range(length))


class Templates(dict[tuple[int, Any], Template]):
    """The templates that take over from another, by the guard that failed and what it saw.

    ``Templates(planner)[ENTRY]`` is a function of the tuple of the planner's arguments.
    """

    ENTRY = (-1, None)

    def __init__(self, planner: Callable[..., Any]) -> None:
        self.planner = planner
        self.handed_on = {-1: "v0"}  # by guard: the variables that the next template starts with

    def __missing__(self, failure: tuple[int, Any]) -> Template:
        def trace_first(numbers: tuple[Any, ...], *values: Any) -> Any:
            guard, _ = failure
            template = _traced(self.planner, numbers, guard + 1, self.handed_on[guard])
            self[failure] = template
            return template(numbers, *values)

        return trace_first


def _traced(planner: Callable[..., Any], numbers: Any, guards_passed: int, known: str) -> Template:
    """Two traces number their symbols alike up to the guard at which they part."""
    trace = Trace()
    root = trace.symbols["numbers"] = Symbol(trace, numbers, "", ())
    result = _joined(planner(*_opened(root)))
    guards, others = trace.guards[guards_passed:], Templates(planner)
    source = _Source(trace, [*guards, result], known)

    exits = {}  # by the number of their line
    for number, guard in enumerate(guards, guards_passed):
        seen, value = source.spell(guard), guard.value
        if type(value) is bool:
            test, seen = f"not {seen}" if value else seen, str(not value)
        else:
            test = f"{seen} {'is not' if type(value) is type else '!='} {source.spell(value)}"
        exits[len(source.lines)] = number
        source.lines.append(f"if {test}: return others[{number}, {seen}]")
    source.lines.append(f"return {source.spell(result)}")

    # What this template still needs after a guard, the next one is likely to need too.
    lines, live = source.lines, {"v0"}
    for i, line in reversed(list(enumerate(lines))):
        if i in exits:
            others.handed_on[exits[i]] = ", ".join(sorted(live))
            lines[i] += f"({others.handed_on[exits[i]]})"
        live = (live | {*re.findall(r"\bv\d+", line)}) - {line.partition(" = ")[0]}
    return define(known, lines, source.constants | {"others": others})


class _Source:
    """The lines of a template. They hold only operators and integers: other constants get names."""

    def __init__(self, trace: Trace, wanted: list[Any], known: str) -> None:
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self._spelled = {int(name[1:]): name for name in known.split(", ")}
        self._uses = collections.Counter(x.number for x in wanted if type(x) is Symbol)
        for x in reversed(trace.symbols.values()):
            if self._uses[x.number] and x.number not in self._spelled:
                for i, operand in enumerate(x.operands):
                    if type(operand) is Symbol:
                        self._uses[operand.number] += x.code.count(f"{{{i}}}") or 1

    def spell(self, x: Any) -> str:
        """Returns an expression. A symbol that is used more than once first gets its own line."""
        if type(x) is int:
            return str(x)
        if type(x) is not Symbol:
            self.constants[name := f"c{len(self.constants)}"] = x
            return name
        needed, pending = {}, [x]
        while pending:
            if type(y := pending.pop()) is Symbol and y.number not in self._spelled:
                pending += () if y.number in needed else y.operands
                needed[y.number] = y
        for number, y in sorted(needed.items()):
            text = y.code.format(*map(self.spell, y.operands))
            self._spelled[number] = f"({text})"
            if self._uses[number] > 1 or len(text) > 200:  # Python limits the depth of brackets
                self._spelled[number] = f"v{number}"
                self.lines.append(f"v{number} = {text}")
        return self._spelled[x.number]


def define(parameters: str, lines: list[str], constants: dict[str, Any]) -> Callable[..., Any]:
    """Compiles the body of a function."""
    exec("\n ".join([f"def function({parameters}):", *lines]), constants)
    return cast(Callable[..., Any], constants.pop("function"))
