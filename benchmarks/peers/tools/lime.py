"""LIME's text explainer, with its defaults: 5,000 samples, and the top ten words."""

from lime.lime_text import LimeTextExplainer

from benchmarks.peers.records import Job, Tool
from steerlib.models.base import Classifier


def create_tools(model: Classifier, job: Job) -> list[Tool]:
    explainer = LimeTextExplainer(class_names=model.labels, random_state=0)

    def explain(text: str, target: int) -> object:
        return explainer.explain_instance(text, model.probabilities, labels=[target])

    return [Tool("LIME", "explain", explain)]
