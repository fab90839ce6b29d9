# The public names. `__init__.py` imports each on first use.
from .analysis.result import Survey as Survey
from .analysis.survey import survey as survey
from .attribution.explain import explain as explain
from .attribution.explanation import Explanation as Explanation
from .editing.result import Edit as Edit
from .editing.result import Steering as Steering
from .editing.revise import replacements as replacements
from .editing.revise import revise as revise
from .editing.steer import alternatives as alternatives
from .editing.steer import predict_and_make_it_better as predict_and_make_it_better
from .editing.steer import steer as steer
from .figures import plot_dimensions as plot_dimensions
from .figures import plot_gradient as plot_gradient
from .figures import plot_sentence as plot_sentence
from .io.batch import run_batch as run_batch
from .io.reading import open_rows as open_rows
from .io.reading import read_labelled as read_labelled
from .models.base import Classifier as Classifier
from .models.function import from_function as from_function
from .models.huggingface.wrap import from_huggingface as from_huggingface
from .models.keras.word_index import WordIndex as WordIndex
from .models.loading import load as load
from .models.report import Report as Report
from .samples import demos as demos
from .serialization.archive import ModelFileError as ModelFileError
from .text.span_edits import replay as replay
from .training.from_keras import from_keras as from_keras
from .training.user_data import train as train
from .views.comparison import plot_editors as plot_editors
from .views.comparison import side_by_side as side_by_side
from .views.export import export as export
from .widgets.sliders import edit_slider as edit_slider
from .widgets.sliders import sentiment_slider as sentiment_slider
from .widgets.sliders import step_slider as step_slider
from .widgets.sliders import studio as studio

__version__: str
