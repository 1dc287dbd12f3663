from .inventory import features_at as features_at
from .recipe import Training as Training
from .recipe import train_model as train_model
from .schedule import Stage as Stage
from .schedule import parse_stages as parse_stages
