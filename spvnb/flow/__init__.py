"""Control flow and effects: blocks, dominators, constructs, calls, pointers and memory accesses.

Everything is built for a whole batch, once, and is indexed by *function* and *block* numbers, which
count from 0 through the batch in file order. -1 stands for none.
"""
