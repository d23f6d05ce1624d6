"""HTML, SVG and plots of plain results: static, deterministic, bounded and escaped.

`pages` has cards and text, `graphs` drawings and `plots` figures. They share what is in `core`.
"""
