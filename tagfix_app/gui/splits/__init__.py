"""The dialog for a data set's splits."""
