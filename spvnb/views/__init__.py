"""HTML, SVG and plots of plain results: static, deterministic, bounded and escaped.

`html` renders templates, `palette` holds the colours, `figures` styles plots, `graph` draws graphs.
"""
