"""Modules from files and back. Each part imports only those before it.

`sources` plans what to read, once, and gets bytes out of containers. `loading` decodes them into
batches. `store` reads and writes saved corpora. `opening` carries out a plan in memory, and `scan`
carries it out a partition at a time.
"""
