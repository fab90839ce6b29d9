import time
from dataclasses import dataclass

from steerlib.widgets.jobs import SteerJob
from steerlib.widgets.runner import MAX_CACHED_RESULTS, JobRunner
from tests.backends import KeywordClassifier


@dataclass(frozen=True)
class ClassifyJob:
    text: str
    call_count: int = 1

    def run(self, model):
        return [model.probability(self.text, "positive") for _ in range(self.call_count)]


def test_run_job_cancels_superseded_job(model, gate_path):
    gate_path.touch()
    runner, blocked = JobRunner(model), SteerJob("Awful.", "positive", "gated", ())
    assert not runner.run_job(blocked, timeout=0.05)
    assert runner.run_job(ClassifyJob("Superb."), timeout=60)
    assert not runner.is_finished(blocked)


def test_model_proxy_serializes_calls_from_both_threads():
    class StatefulClassifier(KeywordClassifier):
        def compute_logits(self, encodings):
            self.encodings = encodings
            time.sleep(0.001)
            return super().compute_logits(self.encodings)

    runner, job = JobRunner(StatefulClassifier()), ClassifyJob("great", 50)
    while not runner.run_job(job, timeout=0.001):
        assert runner.model.probability("awful", "positive") < 0.5
    assert min(runner.get_result(job)) > 0.5


def test_cache_evicts_least_recently_used_result():
    runner = JobRunner(KeywordClassifier())
    jobs = [ClassifyJob(str(index)) for index in range(MAX_CACHED_RESULTS + 1)]
    for job in jobs:
        runner.run_job(job, timeout=None)
        runner.get_result(jobs[0])
    assert [job for job in jobs if not runner.is_finished(job)] == [jobs[1]]
