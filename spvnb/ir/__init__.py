"""What ids mean: names, types, constants, decorations, definitions and uses.

Functions of a `Batch` work on whole columns and suit a corpus. `ModuleIndex` answers questions
about one module in plain Python.
"""
