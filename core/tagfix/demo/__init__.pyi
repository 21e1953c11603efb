from .cleaning import Demo as Demo
from .cleaning import run_demo as run_demo
