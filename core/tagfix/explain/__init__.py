"""Why a change is suggested, and how the iterations went."""
