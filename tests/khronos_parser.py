"""Khronos' own parser, `spvBinaryParse`, as plain lists to compare with; and its disassembler."""

import ctypes
from ctypes import POINTER, c_int, c_size_t, c_uint16, c_uint32, c_void_p
from pathlib import Path
from typing import NamedTuple

# spv_operand_type_t: an id, a type id, a result id, memory semantics and scope.
ID_TYPES = range(1, 6)
# spv_binary_to_text_options_t
_INDENT, _FRIENDLY_NAMES = 1 << 3, 1 << 6


class _Text(ctypes.Structure):
    _fields_ = [("str", c_void_p), ("length", c_size_t)]


class _Operand(ctypes.Structure):
    _fields_ = [
        ("offset", c_uint16),
        ("num_words", c_uint16),
        ("type", c_int),
        ("number_kind", c_int),
        ("number_bit_width", c_uint32),
        ("fp_encoding", c_int),
    ]


class _Instruction(ctypes.Structure):
    _fields_ = [
        ("words", POINTER(c_uint32)),
        ("num_words", c_uint16),
        ("opcode", c_uint16),
        ("ext_inst_type", c_int),
        ("type_id", c_uint32),
        ("result_id", c_uint32),
        ("operands", POINTER(_Operand)),
        ("num_operands", c_uint16),
    ]


class Operand(NamedTuple):
    words: list
    is_id: bool


class Instruction(NamedTuple):
    first_word: int
    type_id: int
    result_id: int
    operands: list


class Parser:
    def __init__(self, spirv_dis):
        (library,) = Path(spirv_dis).resolve().parents[1].glob("lib/libSPIRV-Tools-shared.*")
        self._tools = ctypes.CDLL(str(library))
        self._tools.spvContextCreate.restype = c_void_p
        environment = c_int()
        self._tools.spvParseTargetEnv(b"spv1.6", ctypes.byref(environment))
        self._context = c_void_p(self._tools.spvContextCreate(environment))

    def check(self, data, callback=None):
        """Parse, building nothing unless there is a callback."""
        size = c_size_t(len(data) // 4)
        assert not self._tools.spvBinaryParse(self._context, None, data, size, None, callback, None)

    def disassemble(self, data):
        """What `spirv-dis` prints, by `spvBinaryToText`."""
        size, text = c_size_t(len(data) // 4), POINTER(_Text)()
        arguments = data, size, _INDENT | _FRIENDLY_NAMES, ctypes.byref(text), None
        assert not self._tools.spvBinaryToText(self._context, *arguments)
        printed = ctypes.string_at(text.contents.str, text.contents.length)
        self._tools.spvTextDestroy(text)
        return printed

    def parse(self, data):
        parsed = []

        @ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(_Instruction))
        def collect(_, pointer):
            found = pointer.contents
            words = found.words[: found.num_words]
            operands = [
                Operand(words[each.offset : each.offset + each.num_words], each.type in ID_TYPES)
                for each in found.operands[: found.num_operands]
            ]
            parsed.append(Instruction(words[0], found.type_id, found.result_id, operands))
            return 0

        self.check(data, collect)
        return parsed
