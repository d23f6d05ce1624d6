"""What a module asks of the application: resources, their layouts, and the parts that are used.

`reflected.reflect` works a batch out as columns, and `tables` turns those into frames. `objects`
gives one module's as plain Python, for `dtypes`, `pipeline` and the views.
"""
