from .protection import held_out_splits as held_out_splits
from .protection import protected_splits as protected_splits
from .protection import unprotect as unprotect
from .split_projects import bring_in as bring_in
from .split_projects import offer_to_bring_in as offer_to_bring_in
from .split_projects import reviewed_alone as reviewed_alone
