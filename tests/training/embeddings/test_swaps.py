from steerlib.training.embeddings.cooccurrence import build_vocabulary
from steerlib.training.embeddings.polarity import merge_word_labels
from steerlib.training.embeddings.swaps import collect_swaps

PAIRS = [
    ("It is an unwieldy film.", "It is a compact film.", 0),
    ("The cast is superb.", "The cast is dreadful.", 1),
]
VOCABULARY = build_vocabulary([text for pair in PAIRS for text in pair[:2]])
TOKEN_IDS = VOCABULARY.index


def test_collect_swaps_aligns_words_across_a_changed_article():
    swaps = collect_swaps(PAIRS, VOCABULARY, held_out_words=set())
    assert swaps.weights[TOKEN_IDS["unwieldy"], TOKEN_IDS["compact"]] == 1
    polarities = merge_word_labels(swaps, {}, VOCABULARY, set()).polarities
    words = "unwieldy", "compact", "superb", "dreadful", "film"
    assert [round(polarities[TOKEN_IDS[word]]) for word in words] == [-1, 1, 1, -1, 0]


def test_held_out_word_gets_no_swap_and_no_label_from_any_source():
    swaps = collect_swaps(PAIRS, VOCABULARY, held_out_words={"superb"})  # also in the lexicon
    labels = merge_word_labels(swaps, {"superb": 0.98}, VOCABULARY, {"superb"})
    token_id = TOKEN_IDS["superb"]
    assert (swaps.weights + swaps.weights.T).sum(axis=0)[token_id] == labels.weights[token_id] == 0
