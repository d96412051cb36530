"""numexpr for a workload's elementwise runs, and NumPy for the rest, found by tracing it once."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from race.racers import Call, CannotExpressError
from race.workload import Array, Arrays, Step, Workload, as_tuple, iterate

numexpr = import_module("numexpr")
expressions = import_module("numexpr.expressions")

KINDS = {"b1": "bool", "i4": "int", "i8": "long", "f4": "float", "f8": "double"}
OPERATORS = ("add", "sub", "mul", "truediv", "mod", "pow", "and", "or", "xor", "rshift")
FUNCTIONS = {
    name: expressions.functions[{"asin": "arcsin"}.get(name, name)]
    for name in ("abs", "asin", "cos", "exp", "floor", "log", "sin", "sqrt", "tanh", "where")
}


@dataclass(eq=False)
class Node:
    """Stands for an array while tracing."""

    sample: Array  # Zeros of its shape and type, in no memory.
    operands: tuple[Any, ...] = ()
    function: Step | None = None  # NumPy's; an argument has none.
    fused: Step | None = None  # numexpr's, where it has one.

    def __getattr__(self, name: str) -> Any:
        if name == "T":
            return apply(np.transpose, None, self)
        return getattr(self.sample, name)

    def __getitem__(self, index: object) -> "Node":
        return apply(operator.getitem, None, self, index)

    def __setitem__(self, index: object, values: object) -> None:
        raise CannotExpressError("it writes into an array")

    def inputs(self) -> list["Node"]:
        found: list[Node] = []
        replace_nodes(self.operands, found.append)
        return found


def replace_nodes(value: Any, replacement: Callable[[Node], Any]) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(replace_nodes(each, replacement) for each in value)
    return replacement(value) if isinstance(value, Node) else value


def zeros_like(array: Array) -> Array:
    return np.broadcast_to(np.zeros((), array.dtype), array.shape)


def kind_of(array: Array) -> str | None:
    return KINDS.get(array.dtype.str[1:])


def apply(function: Step, fused: Step | None, *operands: object) -> Node:
    with np.errstate(all="ignore"):
        sample = zeros_like(function(*replace_nodes(operands, lambda node: node.sample)))
    node = Node(sample, operands, function)
    if sample.ndim > 0 and all(map(kind_of, [node, *node.inputs()])):
        node.fused = fused
    return node


def define_operator(name: str) -> None:
    function = getattr(operator, f"__{name}__")
    setattr(Node, f"__{name}__", lambda *operands: apply(function, function, *operands))
    setattr(Node, f"__r{name}__", lambda right, left: apply(function, function, left, right))


for each in (*OPERATORS, "eq", "gt"):
    define_operator(each)


class Namespace:
    def __getattr__(self, name: str) -> Any:
        found = getattr(np, name)
        if isinstance(found, type):
            return found
        return lambda *operands, **options: apply(
            partial(found, **options), FUNCTIONS.get(name), *operands
        )


def reached_from(roots: list[Node], enters: Callable[[Node], bool]) -> list[Node]:
    """Each node after its operands."""
    order: dict[int, Node] = {}

    def visit(node: Node) -> None:
        if id(node) not in order:
            for operand in node.inputs() if enters(node) else ():
                visit(operand)
            order[id(node)] = node

    for root in roots:
        visit(root)
    return list(order.values())


def choose_stored(nodes: list[Node], results: list[Node], shares: bool) -> set[int]:
    """The nodes that become arrays. If `shares`, those that several expressions need do too."""
    stored = {id(node) for node in results}
    needed_by: dict[int, set[int]] = {id(node): set() for node in nodes}
    for node in reversed(nodes):
        if not node.fused or (shares and len(needed_by[id(node)]) > 1):
            stored.add(id(node))
        for operand in node.inputs():
            needed_by[id(operand)] |= {id(node)} if id(node) in stored else needed_by[id(node)]
            if not node.fused or operand.shape != node.shape:
                stored.add(id(operand))
    return stored


def fuse(root: Node, stored: set[int]) -> tuple[Step, list[Node]]:
    """One numexpr program, and the arrays that it takes."""
    leaves: list[Node] = []
    terms: dict[int, Any] = {}
    for node in reached_from([root], lambda node: node is root or id(node) not in stored):
        if node is not root and id(node) in stored:
            terms[id(node)] = expressions.VariableNode(f"v{len(leaves):02}", kind_of(node))
            leaves.append(node)
            continue
        # A plain float would turn float32 into float64.
        scalar = np.float32 if node.inputs()[-1].dtype == np.float32 else lambda value: value
        assert node.fused
        terms[id(node)] = node.fused(
            *(
                terms[id(each)]
                if isinstance(each, Node)
                else expressions.ConstantNode(scalar(each))
                for each in node.operands
            )
        )
    types = numexpr.necompiler.getType
    signature = [(f"v{number:02}", types(leaf.sample)) for number, leaf in enumerate(leaves)]
    return partial(numexpr.NumExpr(terms[id(root)], signature), ex_uses_vml=False), leaves


def translate(arguments: list[Node], results: list[Node], shares: bool) -> tuple[Step, int]:
    """A function of NumPy arrays, and the number of arrays that it stores."""
    nodes = reached_from(results, lambda _: True)
    stored = choose_stored(nodes, results, shares)
    if not any(node.fused for node in nodes):
        raise CannotExpressError("it has no operation that numexpr has")
    steps: list[tuple[Node, tuple[Step, Any]]] = [
        (node, fuse(node, stored) if node.fused else (node.function, node.operands))
        for node in nodes
        if node.function and id(node) in stored
    ]

    def run(*given: Array) -> Arrays:
        values = dict(zip(map(id, arguments), given, strict=True))
        for node, (step, operands) in steps:
            values[id(node)] = step(*replace_nodes(operands, lambda each: values[id(each)]))
        return tuple(values[id(node)] for node in results)

    return run, len(stored)


def upload(array: Array) -> Array:
    return array


def ways_to_run(workload: Workload, arguments: Arrays) -> dict[str, Call]:
    traced = [Node(zeros_like(each)) for each in arguments]
    results = list(as_tuple(workload.compute(Namespace(), *traced)))
    recomputing, fewest = translate(traced, results, shares=False)
    sharing, count = translate(traced, results, shares=True)
    ways = {"recomputing": recomputing} | ({"sharing": sharing} if count > fewest else {})
    return {name: partial(iterate, step, workload.steps, *arguments) for name, step in ways.items()}
