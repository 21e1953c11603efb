from .advice import settings_advice as settings_advice
from .prediction import PredictedTag as PredictedTag
from .prediction import predict as predict
from .runner import Engine as Engine
