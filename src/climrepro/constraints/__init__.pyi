from .assessment import assess as assess
from .fits import constrain as constrain
from .measure import predictor as predictor
from .sensitivity import gregory as gregory
