"""The part of onnxfold/plugin.h that an op's definition needs. ABI 1 never moves a member."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
)

VERSION = 1
DONE, FAILED = 0, 3
ADD, SUB, MUL, FLOOR_DIV, FLOOR_MOD, MIN, MAX = range(7)
ROUNDS = 1
FLOAT, INT, STRING, FLOATS, INTS = 1, 2, 3, 6, 7


class Expr(Structure):
    _fields_ = (("number", c_int64), ("symbolic", c_void_p))


class Value(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int32),
        ("rank", c_int32),
        ("dims", POINTER(Expr)),
        ("count", c_int64),
        ("elements", POINTER(Expr)),
        ("is_constant", c_int32),
    )


class Attribute(Structure):
    _fields_ = (("name", c_char_p), ("type", c_int32), ("count", c_size_t), ("data", c_void_p))


class Node(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("domain", c_char_p),
        ("op", c_char_p),
        ("input_count", c_size_t),
        ("inputs", POINTER(POINTER(Value))),
        ("output_count", c_size_t),
        ("outputs", c_void_p),
        ("attribute_count", c_size_t),
        ("attributes", POINTER(Attribute)),
    )


def _unused(*names: str) -> list[tuple[str, type[c_void_p]]]:
    return [(name, c_void_p) for name in names]


class Host(Structure):
    _fields_ = (
        ("abi_version", c_uint32),
        ("struct_size", c_size_t),
        ("unknown", Expr),
        ("add_op", CFUNCTYPE(c_int32, c_void_p, c_void_p)),
        *_unused("add_rule", "add_pass", "has_flag", "fail"),
        ("compute", CFUNCTYPE(Expr, c_int32, Expr, Expr)),
        *_unused("select", "prove"),
        ("to_text", CFUNCTYPE(c_char_p, c_void_p, Expr)),
        *_unused("attribute", "opset"),
        ("acquire", CFUNCTYPE(c_void_p, c_void_p, POINTER(Value), c_int32)),
        *_unused("release", "decline", "invalid", "require"),
        ("set_shape", CFUNCTYPE(c_int32, c_void_p, c_size_t, c_int32, POINTER(Expr), c_int32)),
        *_unused("set_elements", "set_view", "set_slice"),
        ("evaluate", CFUNCTYPE(c_int32, c_void_p, c_int64)),
        ("write", CFUNCTYPE(c_void_p, c_void_p, c_size_t, c_int32)),
    )


Callback = CFUNCTYPE(c_int32, POINTER(Host), c_void_p, POINTER(Node), c_void_p)


class Op(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("domain", c_char_p),
        ("name", c_char_p),
        ("define", Callback),
        ("data", c_void_p),
        ("flags", c_uint32),
        ("required_inputs", c_int32),
        ("since", c_int64),
        ("until", c_int64),
    )


class Plugin(Structure):
    _fields_ = (
        ("abi_version", c_uint32),
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("setup", Callback),
        ("data", c_void_p),
    )
