from .advice import settings_advice as settings_advice
from .default_views import with_default_view as with_default_view
from .prediction import PredictedTag as PredictedTag
from .prediction import predict as predict
from .runner import Engine as Engine
