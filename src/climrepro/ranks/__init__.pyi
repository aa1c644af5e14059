from .evaluation import evaluate as evaluate
from .idealised import idealised_cases as idealised_cases
from .summary import count_adequate as count_adequate
from .summary import summarise as summarise
