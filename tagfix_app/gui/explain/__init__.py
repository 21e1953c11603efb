"""The Why panel and the Inspect page. Importing `inspector_view` loads pyqtgraph."""
