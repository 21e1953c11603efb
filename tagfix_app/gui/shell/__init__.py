"""The window, its menus and commands, and the background work of an open collection."""
