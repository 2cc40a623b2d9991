"""Reads the plain data in a pickle, without `pickle`.

A restricted `pickle.Unpickler` runs no code either, but a few bytes can still make it allocate
gigabytes for its memo or hash a tuple for ever. Here every opcode costs time and memory in
proportion to its own length, nothing is imported, and only short strings and numbers are hashed.
"""

import io
import pickletools
from collections.abc import Callable, Mapping
from typing import Any

from neural_enlarge.errors import ModelError
from neural_enlarge.models.importers import limits

MAX_OPCODES = 1_000_000
_LONGEST_KEY = 1000
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "FLOAT", "BINFLOAT"),
    *("BINUNICODE", "SHORT_BINUNICODE", "BINSTRING", "SHORT_BINSTRING"),
    *("BINBYTES", "SHORT_BINBYTES"),
}


def load_plain(
    stream: io.BytesIO, names: Mapping[str, Any], load_persistent: Callable[[Any], Any]
) -> Any:
    """The stream's next pickle. `names` has a stand-in for each `module.name` that it may use."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int, Any] = {}

    def pop(count: int | None = None) -> list[Any]:
        """The top `count` items, or those since the last mark."""
        start = marks.pop() if count is None else len(stack) - count
        if start < 0:
            raise ValueError("its pickle is out of order")
        items, stack[start:] = stack[start:], []
        return items

    argument: Any
    for number, (opcode, argument, _) in enumerate(pickletools.genops(stream)):
        limits.require_at_most(MAX_OPCODES, number, "entries")
        match opcode.name:
            case name if name in _LITERALS:
                stack.append(argument)
            case name if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                memo[len(memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "MARK":
                marks.append(len(stack))
            case "EMPTY_DICT":
                stack.append({})
            case "EMPTY_LIST":
                stack.append([])
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3" as name:
                stack.append(tuple(pop(None if name == "TUPLE" else int(name[-1]))))
            case "APPEND" | "APPENDS" as name:
                items = pop(1 if name == "APPEND" else None)
                list.extend(stack[-1], items)
            case "SETITEM" | "SETITEMS" as name:
                items = pop(2 if name == "SETITEM" else None)
                dict.update(stack[-1], zip(map(as_key, items[::2]), items[1::2], strict=True))
            case "GLOBAL":
                stack.append(_stand_in(argument.replace(" ", "."), names))
            case "STACK_GLOBAL":
                stack.append(_stand_in(".".join(pop(2)), names))
            case "REDUCE":
                function, arguments = pop(2)
                if len(arguments) > 8:
                    raise ValueError("its pickle is out of order")
                stack.append(function(*arguments))
            case "BINPERSID":
                stack.append(load_persistent(stack.pop()))
            case "BUILD":  # an object's attributes, such as a state dict's `_metadata`
                stack.pop()
            case "PROTO" | "FRAME" | "STOP":
                pass
            case name:
                raise ModelError(f"the file holds more than plain weights (pickle opcode {name})")
    return stack.pop()


def as_key(value: Any) -> str:
    """A dictionary key as text: hashes of text cannot be made to collide."""
    if isinstance(value, int) and value.bit_length() <= 64:
        return str(value)
    if isinstance(value, str) and len(value) <= _LONGEST_KEY:
        return value
    raise ValueError("a key is not a short name")


def _stand_in(name: str, names: Mapping[str, Any]) -> Any:
    if name not in names:
        raise ModelError(f"the file holds code ({name[:80]}), not just weights, and was not run")
    return names[name]
