"""The report: the main plots and figures as one HTML file."""
