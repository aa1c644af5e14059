from .assessment import assess as assess
from .cases import posterior as posterior
