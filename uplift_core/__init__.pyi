from .api.analysis import Analysis as Analysis
from .api.analysis import open_project as open_project
from .api.training import analyse as analyse
from .errors import InputError as InputError
from .metrics.curves import auuc_table as auuc_table
from .metrics.curves import uplift_curve as uplift_curve
from .metrics.erupt import erupt as erupt
from .metrics.scorer import qini_scorer as qini_scorer
from .models.auto.model import AutoUplift as AutoUplift
from .models.baselines import ResponseModel as ResponseModel
from .models.forest import UpliftForest as UpliftForest
from .models.knn import CausalKNN as CausalKNN
from .models.lgwum import LGWUM as LGWUM
from .models.meta import DRLearner as DRLearner
from .models.meta import SLearner as SLearner
from .models.meta import TLearner as TLearner
from .models.meta import XLearner as XLearner
from .models.net_value import CounterfactualValueEstimator as CounterfactualValueEstimator
from .models.net_value import EruptMaximiser as EruptMaximiser
from .models.net_value import NetValueXLearner as NetValueXLearner
from .models.storage import load_model as load_model
from .models.storage import save_model as save_model

__version__: str
