"""The pages and menu items that belong to one feature, in a module for each."""
