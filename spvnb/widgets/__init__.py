"""Live explorers: ipywidgets around panes that anywidget runs, which compose the static views."""
