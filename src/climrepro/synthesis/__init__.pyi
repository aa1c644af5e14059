from .assessed import rebuilt_constraints as rebuilt_constraints
from .projections import adequate_projections as adequate_projections
from .sensitivity import models_on_one_axis as models_on_one_axis
