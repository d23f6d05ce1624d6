"""How widely a value is the same. Each level promises less than the one before it."""

LEVELS = ("constant", "uniform", "workgroup", "subgroup", "quad", "divergent")
CONSTANT, UNIFORM, WORKGROUP, SUBGROUP, QUAD, DIVERGENT = range(len(LEVELS))
