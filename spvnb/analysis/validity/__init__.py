"""Those of the specification's rules that can be checked without a validator.

A module that breaks one is invalid. One that breaks none may still be invalid: the types of
operands are known only for some opcodes (`operand_types.is_checked`), and nothing is said of
decorations, entry points, the cases of a switch, or what Vulkan adds. Every function takes a batch
of one module, and a message gives ids as numbers, such as `%12`.
"""
