"""What a module asks of the application: resources, their layouts, and the parts that are used.

`analysis.analyse` works a module out, `tables` turns analyses into frames, and `dtypes` and
`pipeline` build on them. Only globals, and the instructions that name them, are touched in Python.
"""
