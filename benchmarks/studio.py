"""Measure the studio's response times inside a real kernel, on reviews of 230 words.

python -m benchmarks.studio [--reviews N] [--method NAME]

Each time runs from the page's message to the kernel's last reply, so it excludes the browser.
"""

import argparse
import csv
import gc
import os
import random
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from jupyter_client.manager import start_new_kernel

import steerlib
from benchmarks.measures import format_table, time_call
from steerlib.editing.registry import DEFAULT_EDITOR, EDITORS
from steerlib.text.sentences import find_sentence_spans
from steerlib.widgets.studio import MIN_POLL_DELAY_MS, Studio

ROOT = Path(__file__).resolve().parent.parent
WORD_COUNT = 230
MOVES_PER_SLIDER = 4  # for each review
MEMORY_MOVE_COUNT = 1000
TYPED_TEXT = " And so on"
KEY_INTERVAL_SECONDS = 0.12  # about 100 words per minute
# Each combination is inserted once, so that no changed sentence is in the editor's cache.
INSERTED_PHRASES = [
    f", {subject} {verb}"
    for subject, verb in product(
        ("I", "we", "friends", "critics", "viewers", "my parents", "fans", "the kids", "they"),
        ("think", "felt", "say", "noticed", "agree", "found", "suppose", "admit", "recall"),
    )
]


def build_reviews(count: int) -> list[str]:
    """Join sample reviews of one sentiment, in a new order each time, and cut them to length."""
    with (ROOT / "data" / "sample_reviews.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    texts = []
    for seed in range(count):
        sentiment = ("negative", "positive")[seed % 2]
        reviews = [row["review"] for row in rows if row["sentiment"] == sentiment]
        random.Random(seed).shuffle(reviews)
        texts.append(" ".join(" ".join(reviews).split()[:WORD_COUNT]))
    return texts


def send_value(control: Any, value: Any) -> float:
    """Set `value` as the page would, and return the seconds that the kernel was busy."""
    return time_call(control.set_state, {"value": value})[1]


def move_slider(slider: Any, rng: random.Random) -> float:
    values = [value for value in range(slider.min, slider.max + 1) if value != slider.value]
    return send_value(slider, rng.choice(values))


def poll_while(studio: Studio, condition: Callable[[], object]) -> None:
    """Poll as the page does, while `condition()` is true."""
    while condition():
        time.sleep(MIN_POLL_DELAY_MS / 1000)
        studio.handle_message({"type": "poll"})
        assert "alert" not in studio.progress.value + studio.status.value, studio.progress.value


def measure_rewrite(studio: Studio, text: str) -> float:
    """Return the seconds until the rewrite of `text` is displayed, and finish the other jobs."""
    start = time.perf_counter()
    send_value(studio.text, text)
    poll_while(studio, lambda: studio.state.is_stale)
    seconds = time.perf_counter() - start
    assert studio.playback_panel.playback.steering.original == text
    poll_while(studio, studio.state.get_pending_job)
    return seconds


def measure_keys(studio: Studio) -> list[float]:
    """Type at the end of the text, while the rewrite of each earlier key runs."""
    times = []
    for character in TYPED_TEXT:
        deadline = time.perf_counter() + KEY_INTERVAL_SECONDS
        times.append(send_value(studio.text, studio.text.value + character))
        poll_while(studio, lambda deadline=deadline: time.perf_counter() < deadline)
    poll_while(studio, studio.state.get_pending_job)
    return times


def measure_memory_mb() -> float:
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def run_benchmark(review_count: int, method: str) -> None:
    first_text, *texts = build_reviews(review_count + 1)
    studio, rng = steerlib.studio(steerlib.load(), first_text, method=method), random.Random(0)
    studio.handle_message({"type": "poll"})
    sliders = {
        "Steer slider": studio.playback_panel.sentiment,
        "Edits slider": studio.playback_panel.edits,
        "Step size slider": studio.gradient_panel.step,
        "Neighbours slider": studio.gradient_panel.neighbor_count,
    }
    times = defaultdict(list)
    for text, phrase in zip(texts, INSERTED_PHRASES[:review_count], strict=True):
        studio.state.set_text(text)
        studio.state.discard_rewrites()  # the reviews have sentences in common
        times["rewrite of a new review"].append(measure_rewrite(studio, text))
        offset = rng.choice(find_sentence_spans(text)[:-1])[1] - 1  # before the full stop
        changed_text = text[:offset] + phrase + text[offset:]
        times["rewrite after changing one sentence"].append(measure_rewrite(studio, changed_text))
        times["scores after a key"] += measure_keys(studio)
        for name, slider in sliders.items():
            times[name] += [move_slider(slider, rng) for _ in range(MOVES_PER_SLIDER)]
            poll_while(studio, studio.state.get_pending_job)

    memory_before = measure_memory_mb()
    for _ in range(MEMORY_MOVE_COUNT):
        move_slider(rng.choice(list(sliders.values())), rng)
    rows = [
        (name, str(len(values)), *(f"{1000 * t:.1f} ms" for t in np.percentile(values, [50, 95])))
        for name, values in times.items()
    ]
    print(format_table(("action", "measurements", "median", "95th percentile"), rows))
    print(
        f"\nMemory: {memory_before:,.0f} MB before {MEMORY_MOVE_COUNT:,} more slider moves, and "
        f"{measure_memory_mb():,.0f} MB after. Load average: {os.getloadavg()[0]:.1f}."
    )


def print_output(message: dict[str, Any]) -> None:
    content = message["content"]
    if content.get("name") == "stdout":
        print(content["text"], end="")
    elif message["msg_type"] == "error":
        print("\n".join(content["traceback"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    choices = range(1, len(INSERTED_PHRASES) + 1)
    parser.add_argument("--reviews", type=int, default=60, choices=choices, metavar="N")
    parser.add_argument("--method", default=DEFAULT_EDITOR, choices=EDITORS, metavar="NAME")
    options = parser.parse_args()
    code = f"import benchmarks.studio as b; b.run_benchmark({options.reviews}, {options.method!r})"
    kernel, client = start_new_kernel(cwd=str(ROOT))
    try:
        reply = client.execute_interactive(code, output_hook=print_output)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    raise SystemExit(reply["content"]["status"] != "ok")
